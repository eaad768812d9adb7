//! The dataspace message: the shape of a dataset or attribute (section IV.A.2.b).

use array_core::Result;
use array_core::internal::{Dims, bail, byte_count, ensure};

use super::{Generation, MAX_RANK, UNLIMITED};
use crate::{Decoder, Encoder};

const HAS_MAX: u8 = 0x01;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dataspace {
    /// Empty for a scalar and for a null dataspace.
    pub shape: Dims,
    /// `None` means the same as `shape`.
    pub max_shape: Option<Dims>,
    pub is_null: bool,
}

impl Dataspace {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        let version = d.version(1..=2)?;
        let rank = usize::from(d.u8()?);
        let flags = d.u8()?;
        let class = d.u8()?;
        ensure!(rank <= MAX_RANK, Corrupt, "{rank} axes are more than {MAX_RANK}");
        let is_null = match (version, class, rank) {
            (1, ..) => d.skip(4).map(|()| false)?,
            (_, 0, 0) | (_, 1, _) => false,
            (_, 2, 0) => true,
            _ => bail!(Corrupt, "there is no dataspace of class {class} with {rank} axes"),
        };
        let mut space = Self { is_null, ..Self::default() };
        for _ in 0..rank {
            space.shape.push(d.length()?);
        }
        // Permutation indices may follow. No version of libhdf5 has used them.
        if flags & HAS_MAX != 0 {
            let max_shape = space.max_shape.insert(Dims::new());
            for &extent in &space.shape {
                let max = d.optional_uint(d.sizes.length.into())?.unwrap_or(UNLIMITED);
                ensure!(extent <= max, Corrupt, "the extent {extent} is over its maximum of {max}");
                max_shape.push(max);
            }
        }
        Ok(space)
    }

    pub fn encode(&self, e: &mut Encoder, generation: Generation) {
        let rank = self.shape.len() as u8;
        let flags = u8::from(self.max_shape.is_some()) * HAS_MAX;
        if generation == Generation::Classic && !self.is_null {
            e.bytes(&[1, rank, flags]).zeros(5);
        } else {
            e.bytes(&[2, rank, flags, if self.is_null { 2 } else { rank.min(1) }]);
        }
        for &extent in self.shape.iter().chain(self.max_shape.iter().flatten()) {
            e.length(extent);
        }
    }

    pub fn max_shape(&self) -> &[u64] {
        self.max_shape.as_ref().unwrap_or(&self.shape)
    }

    /// The bytes that all elements take.
    pub fn byte_size(&self, element_size: usize) -> Result<u64> {
        if self.is_null { Ok(0) } else { byte_count(&self.shape, element_size) }
    }
}
