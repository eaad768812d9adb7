//! The datatype message, versions 1 to 5 (section IV.A.2.d), as a tree that encodes to what it was decoded from.

mod decode;
mod encode;
mod from_dtype;
mod literal;
mod relocate;
mod to_dtype;
mod versions;

const INTEGER: u8 = 0;
const FLOAT: u8 = 1;
const TIME: u8 = 2;
const STRING: u8 = 3;
const BITFIELD: u8 = 4;
const OPAQUE: u8 = 5;
const COMPOUND: u8 = 6;
const REFERENCE: u8 = 7;
const ENUM: u8 = 8;
const VARIABLE_LENGTH: u8 = 9;
const ARRAY: u8 = 10;
const COMPLEX: u8 = 11;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Datatype {
    pub version: u8,
    /// The bytes of one element in the file; never zero.
    pub size: u32,
    pub class: Class,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Integer {
        bits: Bits,
        signed: bool,
    },
    Float(Float),
    Time {
        big_endian: bool,
        precision: u16,
    },
    String(Text),
    Bitfield(Bits),
    Opaque {
        tag: Vec<u8>,
    },
    Compound(Vec<Member>),
    Reference(ReferenceKind),
    /// `values` holds one element of `base` for each name.
    Enum {
        base: Box<Datatype>,
        names: Vec<Vec<u8>>,
        values: Vec<u8>,
    },
    Sequence(Box<Datatype>),
    VarString {
        text: Text,
        base: Box<Datatype>,
    },
    /// Version 1 stands for the dimensions of a member in a version 1 compound.
    Array {
        shape: Vec<u32>,
        base: Box<Datatype>,
    },
    /// The real part, then the imaginary part.
    Complex(Box<Datatype>),
}

/// Which bits of a number count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits {
    pub big_endian: bool,
    pub offset: u16,
    pub precision: u16,
    /// Whether the unused bits below and above are ones.
    pub padding: [bool; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    pub bits: Bits,
    /// VAX order: 16-bit little-endian words, the most significant first. `bits.big_endian` is set too.
    pub vax_order: bool,
    pub internal_padding: bool,
    pub normalization: Normalization,
    pub sign_position: u8,
    pub exponent_position: u8,
    pub exponent_size: u8,
    pub mantissa_position: u8,
    pub mantissa_size: u8,
    pub exponent_bias: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Normalization {
    None = 0,
    LeadingBitSet = 1,
    LeadingBitImplied = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    pub padding: Padding,
    pub is_utf8: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Padding {
    NullTerminated = 0,
    Nulls = 1,
    Spaces = 2,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: Vec<u8>,
    pub offset: u32,
    pub datatype: Datatype,
}

/// The last three are those of HDF5 1.12, whose elements each say what they point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReferenceKind {
    OldObject = 0,
    OldRegion = 1,
    Object = 2,
    Region = 3,
    Attribute = 4,
}

impl Datatype {
    /// The types directly within this one.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (base, members) = match &self.class {
            Class::Compound(members) => (None, &members[..]),
            Class::Enum { base, .. }
            | Class::Sequence(base)
            | Class::VarString { base, .. }
            | Class::Array { base, .. }
            | Class::Complex(base) => (Some(&**base), &[][..]),
            _ => (None, &[][..]),
        };
        base.into_iter().chain(members.iter().map(|member| &member.datatype))
    }

    /// Whether `test` holds for the class of this type or of any within it.
    pub fn contains(&self, test: &impl Fn(&Class) -> bool) -> bool {
        test(&self.class) || self.children().any(|child| child.contains(test))
    }

    /// Whether elements point into their file, so that their bytes mean nothing in another.
    pub fn has_pointers(&self) -> bool {
        self.contains(&|class| matches!(class, Class::Reference(_) | Class::Sequence(_) | Class::VarString { .. }))
    }
}

/// The members of the compound that h5py takes for a complex number.
fn complex_members(part: &Datatype) -> [Member; 2] {
    [(b"r", 0), (b"i", part.size)].map(|(name, offset)| Member { name: name.into(), offset, datatype: part.clone() })
}
