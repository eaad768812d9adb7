//! Datatypes: making, committing, comparing and converting.

mod atomic;
mod members;

use arrayio::h5::foreign::{Conversion, Elements, ElementsMut, TypeClass};
use arrayio::{DType, Kind, Padding};

use super::places::{new_place, object_at};
use super::prelude::*;
use crate::c::Pointers;
use crate::files::{Node, NodeKind};
use crate::references::ReferencesOf;
use crate::types::{self, Type, numbers, predefined};

fn array(base: Id, rank: u32, shape: &In<u64>) -> Result<Id> {
    ensure!((1..=super::h5s::MAX_RANK).contains(&(rank as usize)), InvalidInput, "an array cannot have {rank} axes");
    let shape = shape.items(rank as usize)?;
    ensure!(!shape.contains(&0), InvalidInput, "an array type cannot be empty");
    DType::array(ids::dtype(base)?, shape).map(ids::add_type)
}

fn array_shape(datatype: Id, out: Option<&Out<u64>>) -> Result<i32> {
    let dtype = ids::dtype(datatype)?;
    let Kind::Array(_, shape) = dtype.kind() else { return Err(error!(InvalidInput, "{dtype} is no array type")) };
    out.iter().for_each(|out| out.set_all(shape.iter().copied()));
    Ok(shape.len() as i32)
}

fn commit(group: &Node, name: Option<&[u8]>, id: Id, creation: Id) -> Result<()> {
    let (datatype, committed) = ids::datatype(id)?;
    ensure!(committed.is_none() && !datatype.is_locked, InvalidInput, "the datatype is committed already, or locked");
    let node = group.commit_type(name, &datatype, &*ids::properties(creation, Class::DatatypeCreate)?)?;
    ids::replace(id, Item::Type(datatype, Some(node)))
}

fn open(location: Id, path: &Text) -> Result<Id> {
    ids::add_object(object_at(location, path)?.expect(NodeKind::Datatype)?)
}

export!(
    fn H5Tcreate(class: i32, size: usize) -> Result<Id> {
        let is = |wanted| class == wanted as i32;
        let start = match size {
            _ if is(TypeClass::Compound) => DType::new(1, Kind::Record([].into())),
            _ if is(TypeClass::Opaque) => DType::new(1, Kind::Opaque("".into())),
            _ if is(TypeClass::String) => predefined::string(Padding::NullTerminated),
            1 | 2 | 4 | 8 if is(TypeClass::Enum) => {
                let int = arrayio::IntType::new(true, 8 * size as u32, arrayio::ByteOrder::NATIVE);
                DType::new(size, Kind::Enum(int, [].into()))
            }
            _ => Err(error!(InvalidInput, "H5Tcreate makes no type of class {class} and {size} bytes")),
        }?;
        numbers::with_size(&start, size).map(ids::add_type)
    }

    fn H5Tcopy(original: Id) -> Result<Id> {
        let datatype = match ids::get(original)? {
            Item::Dataset(dataset) => dataset.element.in_memory.clone(),
            _ => ids::datatype(original)?.0,
        };
        let copy = if datatype.is_locked { Type::new(datatype.dtype.clone()).into() } else { datatype };
        Ok(ids::add(Item::Type(copy, None)))
    }

    fn H5Tclose(datatype: Id) -> Result<()> {
        ensure!(!ids::datatype(datatype)?.0.is_locked, InvalidInput, "a predefined or locked type cannot be closed");
        ids::close(datatype, IdKind::TYPE)
    }

    fn H5Tlock(datatype: Id) -> Result<()> {
        if ids::datatype(datatype)?.0.is_locked {
            return Ok(());
        }
        ids::change_type(datatype, |old| Ok(Type::locked(old.dtype.clone())))
    }

    fn H5Tarray_create1(base: Id, rank: u32, shape: In<u64>) -> Result<Id> {
        array(base, rank, &shape)
    }

    fn H5Tarray_create2(base: Id, rank: u32, shape: In<u64>) -> Result<Id> {
        array(base, rank, &shape)
    }

    fn H5Tget_array_ndims(datatype: Id) -> Result<i32> {
        array_shape(datatype, None)
    }

    fn H5Tget_array_dims1(datatype: Id, shape: Out<u64>) -> Result<i32> {
        array_shape(datatype, Some(&shape))
    }

    fn H5Tget_array_dims2(datatype: Id, shape: Out<u64>) -> Result<i32> {
        array_shape(datatype, Some(&shape))
    }

    fn H5Tvlen_create(base: Id) -> Result<Id> {
        DType::sequence(ids::dtype(base)?).in_c_memory().map(ids::add_type)
    }

    fn H5Tcomplex_create(base: Id) -> Result<Id> {
        let base = ids::dtype(base)?;
        let Kind::Float(part) = *base.kind() else { return Err(error!(InvalidInput, "{base} is no float")) };
        DType::new(2 * base.size(), Kind::Complex(part)).map(ids::add_type)
    }

    fn H5Tget_super(datatype: Id) -> Result<Id> {
        let dtype = ids::dtype(datatype)?;
        let character = matches!(dtype.kind(), Kind::VarString(_)).then(DType::of::<u8>);
        types::base_of(&dtype)
            .or(character)
            .map(ids::add_type)
            .ok_or_else(|| error!(InvalidInput, "{dtype} has no base"))
    }

    fn H5Tget_class(datatype: Id) -> Result<i32> {
        Ok(TypeClass::of(&ids::dtype(datatype)?) as i32)
    }

    fn H5Tdetect_class(datatype: Id, class: i32) -> Result<bool> {
        Ok(types::contains(&ids::dtype(datatype)?, class))
    }

    fn H5Tequal(first: Id, second: Id) -> Result<bool> {
        Ok(types::are_equal(&ids::datatype(first)?.0.dtype, &ids::datatype(second)?.0.dtype))
    }

    fn H5Tget_native_type(datatype: Id, _direction: i32) -> Result<Id> {
        types::native(&ids::dtype(datatype)?).map(ids::add_type)
    }

    fn H5Tcommit1(location: Id, path: Text, datatype: Id) -> Result<()> {
        let (group, name) = new_place(location, &path, Id::DEFAULT)?;
        commit(&group, Some(name), datatype, Id::DEFAULT)
    }

    fn H5Tcommit2(location: Id, path: Text, datatype: Id, link: Id, creation: Id) -> Result<()> {
        let (group, name) = new_place(location, &path, link)?;
        commit(&group, Some(name), datatype, creation)
    }

    fn H5Tcommit_anon(location: Id, datatype: Id, creation: Id) -> Result<()> {
        commit(&*ids::location(location)?, None, datatype, creation)
    }

    fn H5Tcommitted(datatype: Id) -> Result<bool> {
        Ok(ids::datatype(datatype)?.1.is_some())
    }

    fn H5Topen1(location: Id, path: Text) -> Result<Id> {
        open(location, &path)
    }

    fn H5Topen2(location: Id, path: Text) -> Result<Id> {
        open(location, &path)
    }

    fn H5Tflush(datatype: Id) -> Result<()> {
        ids::location(datatype)?.file().flush()
    }

    fn H5Tget_create_plist(datatype: Id) -> Result<Id> {
        let class = Class::DatatypeCreate;
        ids::datatype(datatype)?
            .1
            .map_or(Ok(Properties::new(class)), |node| node.creation(class))
            .map(ids::add_properties)
    }

    fn H5Treclaim(datatype: Id, space: Id, _options: Id, buffer: Out<u8>) -> Result<()> {
        super::h5d::reclaim(datatype, space, buffer)
    }

    fn H5Tconvert(from: Id, to: Id, count: usize, buffer: Out<u8>, background: In<u8>) -> Result<()> {
        let [from, to] = [ids::dtype(from)?, ids::dtype(to)?];
        let conversion = Conversion::new(&from, &to)?;
        if from == to {
            return Ok(());
        }
        let mut buffer = buffer;
        let old = buffer.part(0, count.saturating_mul(from.size()))?.to_vec();
        let background = background.optional(count.saturating_mul(to.size()))?;
        let background = if conversion.is_partial() { background.map(<[u8]>::to_vec) } else { None };
        let new = buffer.part(0, count.saturating_mul(to.size()))?;
        match background {
            Some(background) => new.copy_from_slice(&background),
            None => new.fill(0),
        }
        let references = ReferencesOf(None);
        conversion.run(Elements::new(&old, &Pointers(&references)), ElementsMut::new(new, &mut Pointers(&references)))
    }

    /// The real h5py calls this when it is imported, so here it learns what to do instead.
    fn H5Tregister() -> Result<()> {
        let advice = "conversion callbacks are not supported, so the real h5py cannot run on libarrayio_hdf5; use \
                      arrayio's stand-in for it: `python -m arrayio.h5 PROGRAM`, or `import arrayio.h5 as h5py`";
        Err(error!(Unsupported, "{advice}"))
    }
);
