//! The types that libhdf5's headers name.

use arrayio::ByteOrder::{self, Big, Little, Vax};
use arrayio::{DType, Encoding, FloatFormat, FloatType, IntType, Kind, Padding, ReferenceKind, Result, StringType};

use crate::c::globals;

const NATIVE: ByteOrder = ByteOrder::NATIVE;
pub const LONG_DOUBLE: FloatFormat = if cfg!(target_arch = "x86_64") { FloatFormat::X87 } else { FloatFormat::F128 };

fn signed(bits: u32, order: ByteOrder) -> Result<DType> {
    DType::new(bits as usize / 8, Kind::Int(IntType::new(true, bits, order)))
}

fn unsigned(bits: u32, order: ByteOrder) -> Result<DType> {
    DType::new(bits as usize / 8, Kind::Int(IntType::new(false, bits, order)))
}

fn bitfield(bits: u32, order: ByteOrder) -> Result<DType> {
    DType::new(bits as usize / 8, Kind::Bitfield(IntType::new(false, bits, order)))
}

fn time(bits: u32, order: ByteOrder) -> Result<DType> {
    DType::new(bits as usize / 8, Kind::Time(IntType::new(true, bits, order)))
}

pub fn float(size: usize, format: FloatFormat, order: ByteOrder) -> Result<DType> {
    DType::new(size, Kind::Float(FloatType::new(format, order)))
}

fn tiny_float(exponent_bits: u32, mantissa_bits: u32) -> Result<DType> {
    let sign = exponent_bits + mantissa_bits;
    let bias = (1 << (exponent_bits - 1)) - 1;
    float(1, FloatFormat::new(sign, mantissa_bits..sign, 0..mantissa_bits, bias, true), Little)
}

fn complex(size: usize, format: FloatFormat, order: ByteOrder) -> Result<DType> {
    DType::new(size, Kind::Complex(FloatType::new(format, order)))
}

pub fn string(padding: Padding) -> Result<DType> {
    DType::new(1, Kind::String(StringType::new(Encoding::Ascii, padding)))
}

globals! {
    TYPE, TypeNumber, fn all() -> Result<DType>;
    H5T_STD_I8LE_g = signed(8, Little),
    H5T_STD_U8LE_g = unsigned(8, Little),
    H5T_STD_B8LE_g = bitfield(8, Little),
    H5T_STD_I8BE_g = signed(8, Big),
    H5T_STD_U8BE_g = unsigned(8, Big),
    H5T_STD_B8BE_g = bitfield(8, Big),
    H5T_STD_I16LE_g = signed(16, Little),
    H5T_STD_U16LE_g = unsigned(16, Little),
    H5T_STD_B16LE_g = bitfield(16, Little),
    H5T_STD_I16BE_g = signed(16, Big),
    H5T_STD_U16BE_g = unsigned(16, Big),
    H5T_STD_B16BE_g = bitfield(16, Big),
    H5T_STD_I32LE_g = signed(32, Little),
    H5T_STD_U32LE_g = unsigned(32, Little),
    H5T_STD_B32LE_g = bitfield(32, Little),
    H5T_STD_I32BE_g = signed(32, Big),
    H5T_STD_U32BE_g = unsigned(32, Big),
    H5T_STD_B32BE_g = bitfield(32, Big),
    H5T_STD_I64LE_g = signed(64, Little),
    H5T_STD_U64LE_g = unsigned(64, Little),
    H5T_STD_B64LE_g = bitfield(64, Little),
    H5T_STD_I64BE_g = signed(64, Big),
    H5T_STD_U64BE_g = unsigned(64, Big),
    H5T_STD_B64BE_g = bitfield(64, Big),
    H5T_IEEE_F16LE_g = float(2, FloatFormat::F16, Little),
    H5T_COMPLEX_IEEE_F16LE_g = complex(4, FloatFormat::F16, Little),
    H5T_IEEE_F32LE_g = float(4, FloatFormat::F32, Little),
    H5T_COMPLEX_IEEE_F32LE_g = complex(8, FloatFormat::F32, Little),
    H5T_IEEE_F64LE_g = float(8, FloatFormat::F64, Little),
    H5T_COMPLEX_IEEE_F64LE_g = complex(16, FloatFormat::F64, Little),
    H5T_FLOAT_BFLOAT16LE_g = float(2, FloatFormat::BF16, Little),
    H5T_UNIX_D32LE_g = time(32, Little),
    H5T_UNIX_D64LE_g = time(64, Little),
    H5T_IEEE_F16BE_g = float(2, FloatFormat::F16, Big),
    H5T_COMPLEX_IEEE_F16BE_g = complex(4, FloatFormat::F16, Big),
    H5T_IEEE_F32BE_g = float(4, FloatFormat::F32, Big),
    H5T_COMPLEX_IEEE_F32BE_g = complex(8, FloatFormat::F32, Big),
    H5T_IEEE_F64BE_g = float(8, FloatFormat::F64, Big),
    H5T_COMPLEX_IEEE_F64BE_g = complex(16, FloatFormat::F64, Big),
    H5T_FLOAT_BFLOAT16BE_g = float(2, FloatFormat::BF16, Big),
    H5T_UNIX_D32BE_g = time(32, Big),
    H5T_UNIX_D64BE_g = time(64, Big),
    H5T_FLOAT_F8E4M3_g = tiny_float(4, 3),
    H5T_FLOAT_F8E5M2_g = tiny_float(5, 2),
    H5T_FLOAT_F6E2M3_g = tiny_float(2, 3),
    H5T_FLOAT_F6E3M2_g = tiny_float(3, 2),
    H5T_FLOAT_F4E2M1_g = tiny_float(2, 1),
    H5T_VAX_F32_g = float(4, FloatFormat::new(31, 23..31, 0..23, 0x81, true), Vax),
    H5T_VAX_F64_g = float(8, FloatFormat::new(63, 52..63, 0..52, 0x401, true), Vax),
    H5T_NATIVE_SCHAR_g = signed(8, NATIVE),
    H5T_NATIVE_UCHAR_g = unsigned(8, NATIVE),
    H5T_NATIVE_SHORT_g = signed(16, NATIVE),
    H5T_NATIVE_USHORT_g = unsigned(16, NATIVE),
    H5T_NATIVE_INT_g = signed(32, NATIVE),
    H5T_NATIVE_UINT_g = unsigned(32, NATIVE),
    H5T_NATIVE_LONG_g = signed(64, NATIVE),
    H5T_NATIVE_ULONG_g = unsigned(64, NATIVE),
    H5T_NATIVE_LLONG_g = signed(64, NATIVE),
    H5T_NATIVE_ULLONG_g = unsigned(64, NATIVE),
    H5T_NATIVE_INT8_g = signed(8, NATIVE),
    H5T_NATIVE_UINT8_g = unsigned(8, NATIVE),
    H5T_NATIVE_INT_LEAST8_g = signed(8, NATIVE),
    H5T_NATIVE_UINT_LEAST8_g = unsigned(8, NATIVE),
    H5T_NATIVE_INT_FAST8_g = signed(8, NATIVE),
    H5T_NATIVE_UINT_FAST8_g = unsigned(8, NATIVE),
    H5T_NATIVE_B8_g = bitfield(8, NATIVE),
    H5T_NATIVE_INT16_g = signed(16, NATIVE),
    H5T_NATIVE_UINT16_g = unsigned(16, NATIVE),
    H5T_NATIVE_INT_LEAST16_g = signed(16, NATIVE),
    H5T_NATIVE_UINT_LEAST16_g = unsigned(16, NATIVE),
    H5T_NATIVE_INT_FAST16_g = signed(64, NATIVE),
    H5T_NATIVE_UINT_FAST16_g = unsigned(64, NATIVE),
    H5T_NATIVE_B16_g = bitfield(16, NATIVE),
    H5T_NATIVE_INT32_g = signed(32, NATIVE),
    H5T_NATIVE_UINT32_g = unsigned(32, NATIVE),
    H5T_NATIVE_INT_LEAST32_g = signed(32, NATIVE),
    H5T_NATIVE_UINT_LEAST32_g = unsigned(32, NATIVE),
    H5T_NATIVE_INT_FAST32_g = signed(64, NATIVE),
    H5T_NATIVE_UINT_FAST32_g = unsigned(64, NATIVE),
    H5T_NATIVE_B32_g = bitfield(32, NATIVE),
    H5T_NATIVE_INT64_g = signed(64, NATIVE),
    H5T_NATIVE_UINT64_g = unsigned(64, NATIVE),
    H5T_NATIVE_INT_LEAST64_g = signed(64, NATIVE),
    H5T_NATIVE_UINT_LEAST64_g = unsigned(64, NATIVE),
    H5T_NATIVE_INT_FAST64_g = signed(64, NATIVE),
    H5T_NATIVE_UINT_FAST64_g = unsigned(64, NATIVE),
    H5T_NATIVE_B64_g = bitfield(64, NATIVE),
    H5T_NATIVE_HADDR_g = unsigned(64, NATIVE),
    H5T_NATIVE_HSIZE_g = unsigned(64, NATIVE),
    H5T_NATIVE_HSSIZE_g = signed(64, NATIVE),
    H5T_NATIVE_HERR_g = signed(32, NATIVE),
    H5T_NATIVE_HBOOL_g = unsigned(8, NATIVE),
    H5T_NATIVE_FLOAT16_g = float(2, FloatFormat::F16, NATIVE),
    H5T_NATIVE_FLOAT_g = float(4, FloatFormat::F32, NATIVE),
    H5T_NATIVE_FLOAT_COMPLEX_g = complex(8, FloatFormat::F32, NATIVE),
    H5T_NATIVE_DOUBLE_g = float(8, FloatFormat::F64, NATIVE),
    H5T_NATIVE_DOUBLE_COMPLEX_g = complex(16, FloatFormat::F64, NATIVE),
    H5T_NATIVE_LDOUBLE_g = float(16, LONG_DOUBLE, NATIVE),
    H5T_NATIVE_LDOUBLE_COMPLEX_g = complex(32, LONG_DOUBLE, NATIVE),
    H5T_NATIVE_OPAQUE_g = DType::new(1, Kind::Opaque("".into())),
    H5T_C_S1_g = string(Padding::NullTerminated),
    H5T_FORTRAN_S1_g = string(Padding::SpacePadded),
    H5T_STD_REF_OBJ_g = DType::reference(ReferenceKind::Object).in_c_memory(),
    H5T_STD_REF_DSETREG_g = DType::reference(ReferenceKind::Region).in_c_memory(),
    H5T_STD_REF_g = DType::reference(ReferenceKind::Any).in_c_memory(),
}
