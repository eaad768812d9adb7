//! serde's traits for arrays, and the shortcut by which `arrayio-serde` moves their numbers without a copy.
//!
//! An array has the same three fields as ndarray's, inside a newtype named [`SHORTCUT`]. Other formats see through the
//! newtype. `arrayio-serde` knows the name, and hands over through this thread what serde's data model cannot carry.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use serde::de::{self, Deserializer, Visitor};
use serde::ser::{self, Serializer};
use serde::{Deserialize, Serialize};

pub use super::serde_times::{DateText, nanoseconds, split_seconds};
use crate::engine::{Backend, ReadArray, Target};
use crate::model::{Array, ArrayView, DType, Dims, Element, Kind, Plan, RawArray};

/// The name of the newtype around an array.
pub const SHORTCUT: &str = "ArrayioNumbers";
/// The version of ndarray's fields.
pub const ARRAY_VERSION: u8 = 1;

thread_local! {
    static WANTS_BYTES: Cell<bool> = const { Cell::new(false) };
    static LAYOUT: Cell<Option<Layout>> = const { Cell::new(None) };
    static OFFERED: Cell<Option<SharedArray>> = const { Cell::new(None) };
}

/// What the bytes that an array gives to a serializer mean.
#[derive(Debug)]
pub struct Layout {
    /// The type of the numbers.
    pub dtype: DType,
    /// The shape, followed by the axes of elements that are arrays.
    pub shape: Dims,
    /// How many of those axes are the array's own, or `None` for a plain sequence.
    pub rank: Option<usize>,
    /// What the numbers stand for.
    pub meaning: Meaning,
}

/// What the stored numbers of an array are in serde's data model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Meaning {
    /// What any reader would take them for.
    #[default]
    Plain,
    /// `Option`s of floats, with NaN for `None`.
    OptionalFloats,
    /// Dates that serde has as text.
    Dates(DateText),
}

impl Meaning {
    /// `None` if only the type's own serde traits can give its form.
    fn of<T: Element>() -> Option<Self> {
        let dtype = T::dtype();
        match dtype.split_axes().0.kind() {
            _ if !is_number::<T>() => None,
            Kind::Float(_) if dtype.has_options() => Some(Self::OptionalFloats),
            Kind::DateTime(..) | Kind::TimeDelta(..) if !is_of_std::<T>() => DateText::of::<T>().map(Self::Dates),
            _ => Some(Self::Plain),
        }
    }
}

fn is_of_std<T>() -> bool {
    let name = std::any::type_name::<T>();
    name.contains("std::time::") || name.contains("core::time::")
}

/// Has the array that `serialize` starts with give its numbers as bytes, which [`take_layout`] then explains.
pub fn request_bytes<R>(serialize: impl FnOnce() -> R) -> R {
    WANTS_BYTES.set(true);
    let result = serialize();
    WANTS_BYTES.set(false);
    LAYOUT.set(None);
    result
}

/// The layout of the bytes that are being serialised, if they are the numbers of an array.
pub fn take_layout() -> Option<Layout> {
    LAYOUT.take()
}

/// Lets the array that `deserialize` starts with read its numbers straight from `stored`.
pub fn offer<R>(stored: Option<SharedArray>, deserialize: impl FnOnce() -> R) -> R {
    OFFERED.set(stored);
    let result = deserialize();
    OFFERED.set(None);
    result
}

/// Serialises `values` as an array of `shape`, or without one as a sequence.
pub fn serialize<T: Element + Serialize, S: Serializer>(
    shape: Option<&[u64]>,
    values: &[T],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_newtype_struct(SHORTCUT, &Contents { shape, values })
}

/// Deserialises a sequence that [`serialize`] wrote without a shape.
pub fn deserialize_vec<'de, T: Element + Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    from.deserialize_newtype_struct(SHORTCUT, ContentsVisitor { has_shape: false, element: PhantomData })
        .map(Array::into_vec)
}

impl<T: Element + Serialize> Serialize for Array<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(Some(self.shape()), self, serializer)
    }
}

impl<T: Element + Serialize> Serialize for ArrayView<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(Some(self.shape()), self, serializer)
    }
}

impl<'de, T: Element + Deserialize<'de>> Deserialize<'de> for Array<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(SHORTCUT, ContentsVisitor { has_shape: true, element: PhantomData })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Array")]
struct Fields<Shape, Values> {
    v: u8,
    dim: Shape,
    data: Values,
}

/// Whether the shortcut is for this type. For any other, the type's own serde traits decide on the stored form.
fn is_number<T: Element>() -> bool {
    let dtype = T::dtype();
    let item = dtype.split_axes().0;
    // NumPy has no integers of 128 bits.
    T::IS_NUMERIC && (item.is_plain_number() || !matches!(item.kind(), Kind::Int(_)))
}

struct Contents<'a, T> {
    shape: Option<&'a [u64]>,
    values: &'a [T],
}

impl<T: Element + Serialize> Serialize for Contents<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if WANTS_BYTES.take()
            && let Some(meaning) = Meaning::of::<T>()
        {
            match RawArray::from_values(self.shape.unwrap_or(&[self.values.len() as u64]), self.values) {
                Ok(raw) => {
                    let (item, axes) = raw.dtype().split_axes();
                    let shape = raw.shape().iter().copied().chain(axes).collect();
                    let rank = self.shape.map(<[u64]>::len);
                    LAYOUT.set(Some(Layout { dtype: item.clone(), shape, rank, meaning }));
                    return serializer.serialize_bytes(raw.bytes());
                }
                Err(error) if meaning == Meaning::OptionalFloats => return Err(ser::Error::custom(error)),
                // Times that NumPy cannot count in nanoseconds keep the form that serde gives them.
                Err(_) => {}
            }
        }
        match self.shape {
            Some(dim) => Fields { v: ARRAY_VERSION, dim, data: self.values }.serialize(serializer),
            None => self.values.serialize(serializer),
        }
    }
}

struct ContentsVisitor<T> {
    has_shape: bool,
    element: PhantomData<T>,
}

impl<'de, T: Element + Deserialize<'de>> Visitor<'de> for ContentsVisitor<T> {
    type Value = Array<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Array<T>, D::Error> {
        let element_rank = T::dtype().split_axes().1.len();
        let rank = |stored: &SharedArray| stored.shape().len() + stored.dtype().split_axes().1.len();
        let stored =
            OFFERED.take().filter(|stored| is_number::<T>() && (self.has_shape || rank(stored) == 1 + element_rank));
        // Where this read fails, the ordinary way finds the element that is at fault, and keeps the error's kind.
        if let Some(Ok(array)) = stored.as_ref().map(|stored| stored.checked().read()) {
            return Ok(array);
        }
        let ordinary = self.read_elements(deserializer);
        // The ordinary way cannot tell which axes are those of the elements, so the other error says more.
        if ordinary.is_err()
            && element_rank > 0
            && let Some(Ok(values)) = stored.map(|stored| stored.read_dyn())
        {
            values.checked().read::<T>().map_err(de::Error::custom)?;
        }
        ordinary
    }
}

impl<'de, T: Element + Deserialize<'de>> ContentsVisitor<T> {
    fn read_elements<D: Deserializer<'de>>(self, deserializer: D) -> Result<Array<T>, D::Error> {
        if !self.has_shape {
            return Vec::deserialize(deserializer).map(Array::from);
        }
        let Fields::<Vec<u64>, _> { v, dim, data } = Fields::deserialize(deserializer)?;
        if v != ARRAY_VERSION {
            return Err(de::Error::custom(format_args!("version {v} of an array's fields is unknown")));
        }
        Array::from_shape_vec(dim, data).map_err(de::Error::custom)
    }
}

/// A stored array of any format.
#[derive(Clone)]
pub struct SharedArray(Rc<dyn Backend>);

impl SharedArray {
    /// Hides the format of `array`.
    pub fn new(array: impl ReadArray + 'static) -> Self {
        Self(Rc::new(array))
    }
}

impl Backend for SharedArray {
    fn stored_shape(&self) -> &[u64] {
        self.0.stored_shape()
    }

    fn stored_dtype(&self) -> &DType {
        self.0.stored_dtype()
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> crate::Result<()> {
        self.0.fill(plan, target)
    }

    fn underlying(&self) -> Option<&dyn Backend> {
        Some(&*self.0)
    }
}

impl ReadArray for SharedArray {}

impl fmt::Debug for SharedArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SharedArray({:?}, {})", self.shape(), self.dtype())
    }
}
