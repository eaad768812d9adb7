//! The `b2nd` layout: an array cut into tiles (Blosc's blocks), which are padded to full size and stored in C order.

use array_core::Result;
use array_core::internal::ensure;

use super::frame::big_endian;
use crate::codecs::cursor::Cursor;

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    tile_len: usize,
}

/// The last axis is counted in bytes.
pub(super) struct Tiles(Vec<Axis>);

impl Tiles {
    pub(super) fn decode(mut layer: Cursor<'_>, item_size: usize) -> Result<Self> {
        let [_, _version, rank] = layer.array()?;
        ensure!(
            (1..=32).contains(&rank) && item_size > 0,
            Corrupt,
            "an array has {rank} axes and items of {item_size} bytes"
        );
        // Each list has a marker, and so has each number in it.
        let mut list = |width: usize| -> Result<Vec<usize>> {
            layer.byte()?;
            (0..rank).map(|_| Ok(big_endian(&layer.take(1 + width)?[1..]))).collect()
        };
        let (shape, chunk, tile) = (list(8)?, list(4)?, list(4)?);
        ensure!(shape == chunk, Unsupported, "the frame cuts its shape {shape:?} into chunks of {chunk:?}");
        let mut axes: Vec<_> = shape.iter().zip(&tile).map(|(&len, &tile_len)| Axis { len, tile_len }).collect();
        let fits = axes.iter().all(|axis| (1..=axis.len).contains(&axis.tile_len));
        ensure!(fits, Corrupt, "blocks of {tile:?} do not fit in the shape {shape:?}");
        if let Some(Axis { len, tile_len }) = axes.last_mut() {
            (*len, *tile_len) = (len.saturating_mul(item_size), tile_len.saturating_mul(item_size));
        }
        Ok(Self(axes))
    }

    /// Saturates, as [`padded_len`](Self::padded_len) does.
    pub(super) fn array_len(&self) -> usize {
        self.0.iter().map(|axis| axis.len).fold(1, usize::saturating_mul)
    }

    pub(super) fn padded_len(&self) -> usize {
        let padded = |axis: &Axis| axis.len.div_ceil(axis.tile_len).saturating_mul(axis.tile_len);
        self.0.iter().map(padded).fold(1, usize::saturating_mul)
    }

    /// Gathers each row of `array` from the tiles that it crosses.
    pub(super) fn assemble(&self, padded: &[u8], array: &mut [u8]) {
        let Some((last, outer)) = self.0.split_last() else { return };
        let tile_bytes: usize = self.0.iter().map(|axis| axis.tile_len).product();
        for (mut index, row) in array.chunks_exact_mut(last.len).enumerate() {
            let (mut start, mut row_stride, mut tile_stride) =
                (0, last.tile_len, tile_bytes * last.len.div_ceil(last.tile_len));
            for axis in outer.iter().rev() {
                let position = index % axis.len;
                start += position / axis.tile_len * tile_stride + position % axis.tile_len * row_stride;
                index /= axis.len;
                row_stride *= axis.tile_len;
                tile_stride *= axis.len.div_ceil(axis.tile_len);
            }
            for (piece, tile) in row.chunks_mut(last.tile_len).zip(padded[start..].chunks(tile_bytes)) {
                piece.copy_from_slice(&tile[..piece.len()]);
            }
        }
    }
}
