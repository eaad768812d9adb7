//! Property lists.

pub mod class;
pub mod driver;
pub mod settings;
pub mod storage;

use std::collections::BTreeMap;

use arrayio::Result;
pub use class::Class;
use driver::Access;
use settings::Setting;
use storage::Storage;

use crate::failure::ensure;

/// One structure serves all classes. What a class does not have stays at its default.
#[derive(Clone)]
pub struct Properties {
    pub class: Class,
    pub storage: Storage,
    pub access: Access,
    /// Whether it describes an object in a file, of which the reader does not tell every setting.
    pub is_from_file: bool,
    /// The settings that are plain numbers, where they were set.
    numbers: BTreeMap<&'static str, Vec<u64>>,
}

impl Properties {
    pub fn new(class: Class) -> Self {
        Self {
            class,
            storage: Storage::default(),
            access: Access::default(),
            is_from_file: false,
            numbers: BTreeMap::new(),
        }
    }

    pub fn get<const N: usize>(&self, setting: &Setting<N>) -> [u64; N] {
        self.stated(setting).unwrap_or(setting.default)
    }

    pub fn stated<const N: usize>(&self, setting: &Setting<N>) -> Option<[u64; N]> {
        self.numbers.get(setting.name)?[..].try_into().ok()
    }

    /// Like [`get`](Self::get), for a program, which must not take a default for what a file has.
    pub fn tell<const N: usize>(&self, setting: &Setting<N>) -> Result<[u64; N]> {
        let is_known = !self.is_from_file || self.stated(setting).is_some();
        ensure!(is_known, Unsupported, "what the file has for {} is not known", setting.name);
        Ok(self.get(setting))
    }

    pub fn is_on(&self, setting: &Setting<1>) -> bool {
        self.get(setting) != [0]
    }

    pub fn set<const N: usize>(&mut self, setting: &Setting<N>, values: [u64; N]) -> Result<()> {
        ensure!((setting.accepts)(values), InvalidInput, "{values:?} is invalid or not supported as {}", setting.name);
        self.record(setting, values);
        Ok(())
    }

    /// Like [`set`](Self::set), for what a file has, even if the writer cannot make such a file.
    pub fn record<const N: usize>(&mut self, setting: &Setting<N>, values: [u64; N]) {
        self.numbers.insert(setting.name, values.into());
    }

    /// Whether any of the plain numbers was set.
    pub fn has_numbers(&self) -> bool {
        !self.numbers.is_empty()
    }
}
