//! Floors: only the work that no reader can avoid, with every offset found before the timing starts.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, bail};
use arrayio::{ReadArray, h5, npy};
use bench_harness::{Digest, Task, in_threads};
use libdeflater::Decompressor;
use memmap2::{Advice, MmapMut};
use rayon::prelude::*;

pub fn run(task: &Task) -> Result<()> {
    match task.operation.as_str() {
        "npy-read" => read_at_once(task),
        "npz-read" => inflate_members(task),
        "kind-read" => inflate_chunks(task),
        "h5-rows" => read_each_row(task),
        "h5-rows-threads" => read_rows_in_threads(task),
        "h5-column" => pick_column(task),
        other => bail!("{other} has no bare loop"),
    }
}

fn huge_pages(len: usize) -> Result<MmapMut> {
    let pages = MmapMut::map_anon(len)?;
    pages.advise(Advice::HugePage)?;
    Ok(pages)
}

/// Reads the file with one system call, into fresh memory.
fn read_at_once(task: &Task) -> Result<()> {
    let len = 4 * npy::File::open(&task.input)?.shape().iter().product::<u64>();
    let start = task.input.metadata()?.len() - len;
    let read = || {
        let mut result = huge_pages(len as usize)?;
        File::open(&task.input)?.read_exact_at(&mut result, start)?;
        Ok(result)
    };
    task.time(read, |digest, result| digest.numbers(result))
}

/// libdeflate, from an archive that is in memory already straight into fresh memory, on all cores and with no checksum.
fn inflate_members(task: &Task) -> Result<()> {
    let file = std::fs::read(&task.input)?;
    let archive = rawzip::ZipArchive::from_slice(&file)?;
    let mut members = Vec::new();
    for entry in archive.entries() {
        let entry = entry?;
        members.push((archive.get_entry(entry.wayfinder())?.data(), entry.uncompressed_size_hint() as usize));
    }
    let inflate = |&(stored, len): &(&[u8], usize)| {
        let mut result = huge_pages(len)?;
        Decompressor::new().deflate_decompress(stored, &mut result)?;
        Ok(result)
    };
    let feed = |digest: &mut Digest, member: &MmapMut| {
        let header_len = u16::from_le_bytes([member[8], member[9]]);
        digest.numbers(&member[10 + usize::from(header_len)..]);
    };
    task.time(
        || members.par_iter().map(inflate).collect::<Result<Vec<_>>>(),
        |digest, members| members.iter().for_each(|member| feed(digest, member)),
    )
}

/// libdeflate on the chunks of a matrix that they divide evenly, on all cores, and a copy of their rows into place.
fn inflate_chunks(task: &Task) -> Result<()> {
    let data = h5::File::open(&task.input)?.dataset("data")?;
    let chunks = data.chunks()?;
    let shape = data.chunk_shape().context("no chunks")?;
    let size = data.dtype().size();
    let rows = shape[0] as usize;
    let width = shape[1] as usize * size;
    let row_len = data.shape()[1] as usize * size;
    let read = || {
        let file = File::open(&task.input)?;
        let mut result = huge_pages(data.shape()[0] as usize * row_len)?;
        result.par_chunks_mut(rows * row_len).zip(chunks.par_chunks(row_len / width)).try_for_each(
            |(band, chunks)| {
                let mut decoder = Decompressor::new();
                let mut stored = Vec::new();
                let mut plain = vec![0; rows * width];
                for (column, range) in chunks.iter().map(h5::Chunk::byte_range).enumerate() {
                    stored.resize((range.end - range.start) as usize, 0);
                    file.read_exact_at(&mut stored, range.start)?;
                    decoder.zlib_decompress(&stored, &mut plain)?;
                    for (to, from) in band.chunks_mut(row_len).zip(plain.chunks(width)) {
                        to[column * width..][..width].copy_from_slice(from);
                    }
                }
                anyhow::Ok(())
            },
        )?;
        Ok(result)
    };
    task.time(read, |digest, result| digest.numbers(result))
}

/// A dataset with one chunk for each row.
struct Rows {
    chunks: Vec<Range<u64>>,
    /// The nodes of the index, which lie between the chunks.
    nodes: Vec<Range<u64>>,
}

impl Rows {
    fn locate(task: &Task) -> Result<Self> {
        let chunks = h5::File::open(&task.input)?.dataset("data")?.chunks()?;
        let chunks: Vec<_> = chunks.iter().map(h5::Chunk::byte_range).collect();
        let gaps = chunks.windows(2).map(|pair| pair[0].end..pair[1].start);
        Ok(Self { nodes: gaps.filter(|gap| !gap.is_empty()).collect(), chunks })
    }

    /// Nearly all nodes are needed. They are read and kept, but not searched.
    fn read_index(&self, file: &File) -> Result<Vec<Vec<u8>>> {
        let mut index: Vec<_> = self.nodes.iter().map(|node| vec![0; (node.end - node.start) as usize]).collect();
        index.iter_mut().zip(&self.nodes).try_for_each(|(bytes, node)| file.read_exact_at(bytes, node.start))?;
        Ok(index)
    }

    /// One system call reads the row, and another would show that a writer has changed the file.
    fn read(&self, file: &File, at: usize, row: &mut Vec<u8>) -> Result<()> {
        let range = &self.chunks[at];
        row.resize((range.end - range.start) as usize, 0);
        file.read_exact_at(row, range.start)?;
        file.metadata()?;
        Ok(())
    }
}

/// Reads row after row into one buffer.
fn read_each_row(task: &Task) -> Result<()> {
    let rows = Rows::locate(task)?;
    let read = || {
        let file = File::open(&task.input)?;
        let _index = rows.read_index(&file)?;
        let mut row = Vec::new();
        task.sum_rows(rows.chunks.len(), |at, digest| rows.read(&file, at, &mut row).map(|()| digest.numbers(&row)))
    };
    task.time(read, Digest::append)
}

/// Reads each row into memory of its own, on eight threads.
fn read_rows_in_threads(task: &Task) -> Result<()> {
    let rows = Rows::locate(task)?;
    let read = || {
        let file = File::open(&task.input)?;
        let _index = rows.read_index(&file)?;
        in_threads(&task.rows(rows.chunks.len()), |at| {
            let mut row = Vec::new();
            rows.read(&file, at, &mut row).map(|()| row)
        })
    };
    task.time(read, |digest, rows| rows.iter().for_each(|row| digest.numbers(row)))
}

/// Reads every row, in blocks that stay in the cache and on all cores. A call for each element would take longer.
fn pick_column(task: &Task) -> Result<()> {
    const BLOCK: usize = 256 << 10;
    let data = h5::File::open(&task.input)?.dataset("data")?;
    let range = data.byte_range()?.context("the input is not contiguous")?;
    let row_len = data.shape()[1] as usize;
    let starts: Vec<u64> = range.step_by(BLOCK).collect();
    let read = || {
        let file = File::open(&task.input)?;
        let pick = |block: &mut Vec<f32>, &start: &u64| {
            file.read_exact_at(bytemuck::cast_slice_mut(block), start)?;
            Ok(block.chunks(row_len).map(|row| row[100]).collect())
        };
        starts.par_iter().map_init(|| vec![0.0; BLOCK / 4], pick).collect::<Result<Vec<Vec<f32>>>>()
    };
    task.time(read, |digest, parts| digest.numbers(&parts.concat()))
}
