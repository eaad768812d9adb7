//! Encodes a datatype in the versions that its nodes state.

use super::*;
use crate::{Encoder, bytes_to_hold};

impl Datatype {
    pub fn encode(&self, e: &mut Encoder) {
        let (class, flags) = self.class_and_flags();
        e.u32(flags << 8 | u32::from(self.version << 4 | class)).u32(self.size);
        match &self.class {
            Class::Integer { bits, .. } | Class::Bitfield(bits) => _ = e.u16(bits.offset).u16(bits.precision),
            Class::Float(float) => {
                e.u16(float.bits.offset).u16(float.bits.precision);
                e.bytes(&[float.exponent_position, float.exponent_size, float.mantissa_position, float.mantissa_size]);
                e.u32(float.exponent_bias);
            }
            Class::Time { precision, .. } => _ = e.u16(*precision),
            Class::String(_) | Class::Reference(_) => {}
            Class::Opaque { tag } => _ = e.nested().bytes(tag).align(8),
            Class::Compound(members) => members.iter().for_each(|member| self.encode_member(e, member)),
            Class::Enum { base, names, values } => {
                base.encode(e);
                names.iter().for_each(|name| self.encode_name(e, name));
                e.bytes(values);
            }
            Class::Sequence(base) | Class::VarString { base, .. } | Class::Complex(base) => base.encode(e),
            Class::Array { shape, base } => {
                self.encode_shape(e, shape);
                base.encode(e);
            }
        }
    }

    fn class_and_flags(&self) -> (u8, u32) {
        match &self.class {
            Class::Integer { bits, signed } => (INTEGER, bits.flags() | u32::from(*signed) << 3),
            Class::Float(float) => (FLOAT, float.flags()),
            Class::Time { big_endian, .. } => (TIME, u32::from(*big_endian)),
            Class::String(text) => (STRING, text.flags()),
            Class::Bitfield(bits) => (BITFIELD, bits.flags()),
            Class::Opaque { tag } => (OPAQUE, tag.len().next_multiple_of(8) as u32),
            Class::Compound(members) => (COMPOUND, members.len() as u32),
            Class::Reference(kind @ (ReferenceKind::OldObject | ReferenceKind::OldRegion)) => (REFERENCE, *kind as u32),
            Class::Reference(kind) => (REFERENCE, *kind as u32 | 1 << 4),
            Class::Enum { names, .. } => (ENUM, names.len() as u32),
            Class::Sequence(_) => (VARIABLE_LENGTH, 0),
            Class::VarString { text, .. } => (VARIABLE_LENGTH, 1 | text.flags() << 4),
            Class::Array { .. } => (ARRAY, 0),
            Class::Complex(_) => (COMPLEX, 1),
        }
    }

    fn encode_name(&self, e: &mut Encoder, name: &[u8]) {
        e.nested().c_string(name).align(if self.version < 3 { 8 } else { 1 });
    }

    fn encode_member(&self, e: &mut Encoder, member: &Member) {
        self.encode_name(e, &member.name);
        e.uint(member.offset.into(), if self.version < 3 { 4 } else { bytes_to_hold(self.size.into()) });
        if self.version > 1 {
            return member.datatype.encode(e);
        }
        let (shape, base) = match &member.datatype {
            Datatype { version: 1, class: Class::Array { shape, base }, .. } if shape.len() <= 4 => {
                (&shape[..], &**base)
            }
            datatype => (&[][..], datatype),
        };
        e.u8(shape.len() as u8).zeros(11);
        (0..4).for_each(|axis| _ = e.u32(shape.get(axis).copied().unwrap_or(0)));
        base.encode(e);
    }

    fn encode_shape(&self, e: &mut Encoder, shape: &[u32]) {
        let is_old = self.version < 3;
        e.u8(shape.len() as u8).zeros(if is_old { 3 } else { 0 });
        let permutation = 0..if is_old { shape.len() as u32 } else { 0 };
        shape.iter().copied().chain(permutation).for_each(|value| _ = e.u32(value));
    }
}

impl Bits {
    fn flags(self) -> u32 {
        u32::from(self.big_endian) | u32::from(self.padding[0]) << 1 | u32::from(self.padding[1]) << 2
    }
}

impl Float {
    fn flags(self) -> u32 {
        self.bits.flags()
            | u32::from(self.internal_padding) << 3
            | (self.normalization as u32) << 4
            | u32::from(self.vax_order) << 6
            | u32::from(self.sign_position) << 8
    }
}

impl Text {
    fn flags(self) -> u32 {
        self.padding as u32 | u32::from(self.is_utf8) << 4
    }
}
