//! The names that netCDF allows (NetCDF Users Guide, "Permitted Characters in NetCDF Names").

use array_core::Result;
use array_core::internal::ensure;
use unicode_normalization::UnicodeNormalization;

const MAX_NAME_BYTES: usize = 256;

/// A name or a path in Unicode's NFC. netCDF looks names up in that form, and so finds no others.
pub fn normalized(name: &str) -> String {
    name.nfc().collect()
}

pub fn check(name: &str) -> Result<()> {
    let starts_well =
        name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_' || !first.is_ascii());
    let is_valid = starts_well && !name.ends_with(' ') && !name.contains(|c: char| c == '/' || c.is_ascii_control());
    ensure!(is_valid && name.len() <= MAX_NAME_BYTES, InvalidInput, "netCDF does not allow the name {name:?}");
    Ok(())
}
