//! Random writes, rollbacks, failures and crashes, against a model of plain arrays.

use std::collections::BTreeMap;

use fastrand::Rng;
use h5_write::{Array, DatasetBuilder, ErrorKind, Format, ReadArray, Result, Selection, WriteOptions, Writer, sel};

use crate::recorder::{Recorder, after_crash};
use crate::{FORMATS, counting, open, values};

/// How a dataset is stored, and its shape.
struct Kind {
    name: &'static str,
    shape: [usize; 2],
    store: fn(DatasetBuilder<'_>) -> DatasetBuilder<'_>,
    grows: bool,
    is_text: bool,
}

const fn kind(name: &'static str, shape: [usize; 2], store: fn(DatasetBuilder<'_>) -> DatasetBuilder<'_>) -> Kind {
    Kind { name, shape, store, grows: false, is_text: false }
}

const KINDS: [Kind; 10] = [
    kind("one", [1, 1], |plain| plain),
    kind("small", [9, 30], |plain| plain),
    kind("tall", [999, 41], |plain| plain),
    kind("wide", [2, 20_001], |plain| plain),
    kind("compact", [5, 5], |builder| builder.compact()),
    kind("tiles", [90, 90], |builder| builder.chunks([40, 30])),
    Kind { grows: true, ..kind("log", [5, 50], |builder| builder.unlimited(0).chunks([16, 25])) },
    Kind { grows: true, ..kind("packed", [5, 50], |builder| builder.unlimited(0).chunks([16, 25]).deflate(1)) },
    Kind { is_text: true, ..kind("words", [3000, 3], |plain| plain) },
    Kind { grows: true, is_text: true, ..kind("lines", [4, 3], |builder| builder.unlimited(0).chunks([5, 2])) },
];

/// The elements of each dataset by rows, and the value of an attribute.
#[derive(Clone, Default, PartialEq)]
struct Model {
    datasets: BTreeMap<&'static str, Vec<Vec<u32>>>,
    note: Option<String>,
}

fn text(number: u32) -> String {
    if number == 0 { String::new() } else { number.to_string() }
}

impl Model {
    fn of(file: &h5_read::File) -> Result<Self> {
        let mut model = Self::default();
        for kind in KINDS.iter().filter(|kind| file.contains(kind.name).unwrap()) {
            let elements = match kind.is_text {
                true => values::<String>(file, kind.name)?.iter().map(|text| text.parse().unwrap_or(0)).collect(),
                false => values::<u32>(file, kind.name)?,
            };
            model.datasets.insert(kind.name, elements.chunks(kind.shape[1]).map(Vec::from).collect());
        }
        model.note = file.has_attr("note")?.then(|| file.attr("note")?.read_scalar()).transpose()?;
        Ok(model)
    }

    fn of_image(image: &[u8]) -> Self {
        Self::of(&open(image.into()).unwrap()).unwrap()
    }
}

fn write(out: &mut Writer, kind: &Kind, part: Option<Selection>, shape: [usize; 2], value: u32) -> Result<()> {
    let count = shape[0] * shape[1];
    match (kind.is_text, part) {
        (true, Some(part)) => out.write_slice(kind.name, part, Array::from_shape_vec(shape, vec![text(value); count])?),
        (true, None) => out.append(kind.name, Array::from_shape_vec(shape, vec![text(value); count])?),
        (false, Some(part)) => out.write_slice(kind.name, part, Array::from_shape_vec(shape, vec![value; count])?),
        (false, None) => out.append(kind.name, Array::from_shape_vec(shape, vec![value; count])?),
    }
}

/// Makes one call, and changes `model` only if that succeeds.
fn change(out: &mut Writer, model: &mut Model, rng: &mut Rng) -> Result<()> {
    let kind = &KINDS[rng.usize(..KINDS.len())];
    let value = rng.u32(1..);
    let width = kind.shape[1];
    let Some(rows) = model.datasets.get_mut(kind.name) else {
        let builder = (kind.store)(out.dataset(kind.name).shape(kind.shape));
        let value = match (kind.is_text, rng.bool()) {
            (true, _) => builder.create::<String>().map(|_| 0),
            (false, true) => builder.create::<u32>().map(|_| 0),
            (false, false) => builder.write(vec![value; kind.shape[0] * width]).map(|_| value),
        }?;
        model.datasets.insert(kind.name, vec![vec![value; width]; kind.shape[0]]);
        return Ok(());
    };
    match rng.u8(..12) {
        0 => out.remove(kind.name).map(|()| _ = model.datasets.remove(kind.name)),
        1 => out.set_attr("/", "note", text(value)).map(|()| model.note = Some(text(value))),
        2..5 if kind.grows => {
            let count = rng.usize(1..40);
            write(out, kind, None, [count, width], value).map(|()| rows.extend(vec![vec![value; width]; count]))
        }
        5 if kind.grows => {
            let count = rng.usize(1..rows.len() + 9);
            out.resize(kind.name, [count, width]).map(|()| rows.resize(count, vec![0; width]))
        }
        _ => {
            let mut range = |len| match rng.u8(..3) {
                0 => 0..len,
                _ => {
                    let start = rng.usize(..len);
                    start..if rng.bool() { start + 1 } else { rng.usize(start..len) + 1 }
                }
            };
            let down = range(rows.len());
            let across = range(width);
            let step = if rng.u8(..4) == 0 { 3 } else { 1 };
            let shape = [down.len(), across.len().div_ceil(step)];
            write(out, kind, Some(sel![down.clone(), across.clone();step]), shape, value)?;
            rows[down]
                .iter_mut()
                .for_each(|row| row[across.clone()].iter_mut().step_by(step).for_each(|at| *at = value));
            Ok(())
        }
    }
}

struct Case {
    rng: Rng,
    storage: Recorder,
    options: WriteOptions,
    model: Model,
    flushed: Model,
}

impl Case {
    fn stored(&self) -> Model {
        Model::of_image(&self.storage.record().image)
    }

    /// Lets one of the next calls to the storage fail, or fills the disk.
    fn endanger(&mut self) {
        let mut record = self.storage.record();
        match self.rng.u8(..8) {
            0 | 1 => record.failing_call = Some(record.calls + self.rng.usize(..12)),
            2 => record.capacity = Some(record.image.len() as u64 + self.rng.u64(..50_000)),
            3 => record.is_down = true,
            _ => {}
        }
    }

    fn mend(&mut self, out: &mut Writer) {
        self.storage.record().failing_call = None;
        self.storage.record().capacity = None;
        self.storage.record().is_down = false;
        // It reports an error that was deferred, and completes a flush that had begun.
        _ = out.handle("/");
    }

    /// A crash at any of the storage's operations from `first` on has to leave the last flush or the present state.
    fn check_crashes(&mut self, first: usize) {
        let operations = self.storage.record().operations.clone();
        for _ in 0..3 {
            let done = &operations[..self.rng.usize(first..=operations.len())];
            let image = after_crash(done, |unsynced| {
                if self.rng.bool() {
                    unsynced.retain(|_| self.rng.bool());
                    self.rng.shuffle(unsynced);
                }
            });
            let image = image.unwrap();
            let found = Model::of_image(&image);
            assert!(found == self.flushed || found == self.model);
            let mut repaired = Writer::options().edit_bytes(image).unwrap();
            repaired.audit().unwrap();
            assert!(Model::of_image(&repaired.into_bytes().unwrap()) == found);
        }
    }

    fn run_session(&mut self) -> Result<()> {
        let image = std::mem::take(&mut self.storage.record().image);
        self.storage = Recorder::holding(image);
        let mut out = self.options.clone().edit_on(self.storage.clone())?;
        let mut first = self.storage.record().operations.len();
        for _ in 0..self.rng.usize(..25) {
            self.endanger();
            match self.rng.u8(..12) {
                0 => {
                    let is_flushed = out.flush().is_ok();
                    self.mend(&mut out);
                    self.check_crashes(first);
                    first = self.storage.record().operations.len();
                    if is_flushed || self.stored() == self.model {
                        self.flushed = self.model.clone();
                        out.flush()?;
                    }
                }
                1 => {
                    out.rollback()?;
                    self.model = self.flushed.clone();
                }
                2 => {
                    self.mend(&mut out);
                    assert!(Model::of(&out.view("/")?.file())? == self.model);
                    assert!(self.stored() == self.flushed);
                    out.audit()?;
                }
                _ => {
                    if let Err(error) = change(&mut out, &mut self.model, &mut self.rng) {
                        assert_eq!(error.kind(), ErrorKind::Io, "{error}");
                    }
                }
            }
            self.mend(&mut out);
        }
        if self.rng.u8(..6) == 0 {
            drop(out);
            self.model = self.flushed.clone();
        } else {
            out.finish()?;
            self.check_crashes(first);
            self.flushed = self.model.clone();
        }
        assert!(self.stored() == self.model);
        Ok(())
    }
}

#[test]
fn the_file_follows_its_model_through_failures_rollbacks_and_crashes() -> Result<()> {
    let seeds = std::env::var("SEEDS").map_or(8, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let start = Writer::options().format(FORMATS[seed as usize % 3]);
        let start = match seed % 4 {
            1 => start.pages(1024),
            2 => start.keep_free_space(true),
            3 => start.user_block([7; 9]),
            _ => start,
        };
        let options = Writer::options().chunk_cache([0, 9000, 1 << 20][rng.usize(..3)]);
        let options = if rng.bool() { options.staging_budget(3000) } else { options };
        let storage = Recorder::holding(start.in_memory()?.into_bytes()?);
        let mut case = Case { rng, storage, options, model: Model::default(), flushed: Model::default() };
        (0..6).try_for_each(|_| case.run_session())?;
    }
    Ok(())
}

#[test]
fn a_dataset_that_does_not_fit_the_disk_leaves_room_for_others() -> Result<()> {
    let storage = Recorder::default();
    storage.record().capacity = Some(100_000);
    let mut out = Writer::options().create_on(storage.clone())?;
    out.dataset("before").write(counting(9))?;
    assert_eq!(out.dataset("plain").write(counting(1 << 18)).unwrap_err().kind(), ErrorKind::Io);
    assert!(out.dataset("tiles").chunks([999]).write(counting(1 << 18)).is_err());
    assert!(out.dataset("words").write(vec!["word"; 1 << 16]).is_err());
    out.dataset("after").write(counting(5))?;
    out.finish()?;
    let file = open(storage.record().image.clone())?;
    assert_eq!(file.entries()?.count(), 2);
    assert_eq!([values::<u32>(&file, "before")?, values(&file, "after")?], [counting(9), counting(5)]);
    assert!(storage.record().image.len() < 8000);
    Ok(())
}

#[test]
fn a_failed_write_leaves_the_fill_value_without_having_read_it() -> Result<()> {
    const BLOCK: usize = 1 << 16;
    let storage = Recorder::default();
    let mut out = Writer::options().create_on(storage.clone())?;
    let data = out.dataset("data").shape([8 * BLOCK as u64]).fill_value(7u32).create::<u32>()?;
    out.write_slice(&data, sel![..BLOCK], vec![1u32; BLOCK])?;
    out.write_slice(&data, sel![BLOCK..2 * BLOCK], vec![2u32; BLOCK])?;
    assert_eq!(storage.record().bytes_read, 0);

    storage.record().capacity = Some(4 * 3 * BLOCK as u64);
    assert!(out.write_slice(&data, sel![BLOCK..5 * BLOCK], vec![3u32; 4 * BLOCK]).is_err());
    storage.record().capacity = None;
    out.finish()?;
    let expected = [1, 2, 7, 7, 7, 7, 7, 7].map(|value| vec![value; BLOCK]).concat();
    assert!(values::<u32>(&open(storage.record().image.clone())?, "data")? == expected);
    Ok(())
}

#[test]
fn an_overwrite_keeps_only_what_it_may_have_to_put_back() -> Result<()> {
    const BLOCK: usize = 1_000_003;
    let mut out = Writer::in_memory();
    out.dataset("data").write(vec![7u32; 4 * BLOCK])?;
    let storage = Recorder::holding(out.into_bytes()?);
    let mut out = Writer::options().edit_on(storage.clone())?;
    out.write_slice("data", sel![..BLOCK], vec![1u32; BLOCK])?;
    storage.record().bytes_read = 0;
    out.write_slice("data", sel![BLOCK..2 * BLOCK], vec![2u32; BLOCK])?;
    assert!(storage.record().bytes_read < BLOCK, "only the ends of the block are read");

    let len = storage.record().image.len();
    storage.record().capacity = Some((len + BLOCK) as u64);
    assert!(out.write_slice("data", sel![2 * BLOCK - 9..], vec![3u32; 2 * BLOCK + 9]).is_err());
    storage.record().capacity = None;
    out.finish()?;
    let expected = [1, 2, 7, 7].map(|value| vec![value; BLOCK]).concat();
    assert!(values::<u32>(&open(storage.record().image.clone())?, "data")? == expected);
    Ok(())
}

#[test]
fn numbers_are_converted_on_their_way_to_the_file_or_leave_no_trace() -> Result<()> {
    const COUNT: u32 = 1_300_003;
    let narrow = h5_write::DType::of::<u32>;
    let mut wide = Vec::from_iter((0..COUNT).map(i64::from));
    let storage = Recorder::default();
    let mut out = Writer::options().create_on(storage.clone())?;
    out.dataset("fits").dtype(narrow()).write(&wide)?;
    wide[1_200_000] = -1;
    assert!(out.dataset("refused").dtype(narrow()).write(&wide).is_err());
    out.dataset("blank").shape([u64::from(COUNT)]).create::<u32>()?;
    assert!(out.write_slice("blank", sel![..], &wide).is_err());
    storage.record().capacity = Some(6 * u64::from(COUNT));
    assert_eq!(out.dataset("too large").dtype(narrow()).write_cast(&wide).unwrap_err().kind(), ErrorKind::Io);
    storage.record().capacity = None;
    out.write_slice("blank", sel![..1], [0u32])?;
    out.dataset("cast").dtype(narrow()).write_cast(&wide)?;
    out.finish()?;

    let file = open(storage.record().image.clone())?;
    assert_eq!(file.entries()?.count(), 3);
    let mut expected = Vec::from_iter(0..COUNT);
    assert!(values::<u32>(&file, "fits")? == expected);
    expected[1_200_000] = 0;
    assert!(values::<u32>(&file, "cast")? == expected);
    assert!(values::<u32>(&file, "blank")?.iter().all(|&value| value == 0));
    Ok(())
}

#[test]
fn a_rollback_keeps_the_handles_of_flushed_objects_only() -> Result<()> {
    let mut out = Writer::in_memory();
    let unflushed = out.dataset("x").write(1)?;
    out.rollback()?;
    assert!(!out.contains("x")?);
    let old = out.dataset("old").write(2)?;
    out.flush()?;
    let view = out.view(&old)?.into_dataset()?;
    let new = out.group("new").create()?;
    out.remove("old")?;
    out.rollback()?;
    for gone in [&unflushed, &new] {
        assert_eq!(out.set_attr(gone, "a", 1).unwrap_err().kind(), ErrorKind::NotFound);
    }
    assert!(view.read_scalar::<i32>().is_err());
    out.write_slice(&old, sel![...], 3)?;
    drop(old);
    assert_eq!(values::<i32>(&open(out.into_bytes()?)?, "old")?, [3]);
    Ok(())
}

#[test]
fn a_small_change_to_a_huge_dataset_writes_little_and_leaves_it_in_place() -> Result<()> {
    let mut out = Writer::in_memory();
    out.dataset("huge").write(vec![1u8; 16 << 20])?;
    let storage = Recorder::holding(out.into_bytes()?);
    let range = || open(storage.record().image.clone())?.dataset("huge")?.byte_range();
    let before = range()?;
    let mut out = Writer::options().edit_on(storage.clone())?;
    out.write_slice("huge", sel![5_000_000..5_002_000], vec![2u8; 2000])?;
    out.finish()?;
    assert!(storage.record().bytes_written < 200_000);
    assert_eq!(range()?, before);
    let found = values::<u8>(&open(storage.record().image.clone())?, "huge")?;
    assert_eq!(found[4_999_999..5_002_001], [&[1][..], &[2; 2000], &[1]].concat());
    Ok(())
}

#[test]
fn with_followers_a_kill_leaves_each_dataset_whole() -> Result<()> {
    let storage = Recorder::default();
    let mut out = Writer::options().format(Format::V1_10).create_on(storage.clone())?;
    out.dataset("tiles").chunks([2]).write(vec![0u32; 3000])?;
    out.dataset("plain").write(vec![0u32; 50_000])?;
    out.dataset("log").unlimited(0).chunks([100]).write([0u32])?;
    out.start_swmr()?;
    let first = storage.record().call_ends.len();
    let mut lengths = Vec::new();
    for round in 1..6u32 {
        out.write_slice("tiles", sel![..;500], vec![round; 6])?;
        if round > 2 {
            out.write_slice("plain", sel![..;10_000], vec![round; 5])?;
        }
        out.append("log", round)?;
        out.view("log")?;
        out.flush()?;
        lengths.push(storage.record().image.len());
    }
    out.append("log", 9u32)?;
    out.view("log")?;
    out.rollback()?;
    out.resize("log", [7])?;
    assert_eq!(out.view("log")?.into_dataset()?.read::<u32>()?[..], [0, 1, 2, 3, 4, 5, 0]);
    assert!(lengths[4] - lengths[3] < 10_000, "{lengths:?}");
    let record = storage.record();
    for &end in &record.call_ends[first..] {
        let file = open(after_crash(&record.operations[..end], |_| ()).unwrap())?;
        for (name, step) in [("tiles", 500), ("plain", 10_000)] {
            let found = values::<u32>(&file, name)?;
            assert!(found.iter().step_by(step).all(|&value| value == found[0]), "{name} after {end}");
        }
        let log = values::<u32>(&file, "log")?;
        assert_eq!(log, counting(log.len() as u32));
    }
    drop(record);
    Ok(())
}

#[test]
fn a_copy_that_does_not_fit_the_disk_leaves_nothing() -> Result<()> {
    let source = open(crate::written(Writer::options(), |out| {
        (0..4).try_for_each(|number| out.dataset(format!("group/{number}")).write(counting(50_000)).map(drop))
    })?)?;
    let storage = Recorder::default();
    storage.record().capacity = Some(500_000);
    let mut out = Writer::options().create_on(storage.clone())?;
    assert!(out.copy("group", &source.get("group")?).create().is_err());
    out.dataset("after").write(counting(5))?;
    out.finish()?;
    assert_eq!(open(storage.record().image.clone())?.entries()?.count(), 1);
    let used = storage.record().image.iter().filter(|&&byte| byte != 0).count();
    assert!(used < 1000, "{used}");
    Ok(())
}

#[test]
fn a_reference_to_an_object_that_was_rolled_back_leads_to_no_other() -> Result<()> {
    let mut out = Writer::in_memory();
    out.flush()?;
    out.dataset("first").write(1)?;
    let stale = out.reference("first")?;
    out.rollback()?;
    out.dataset("second").write(2)?;
    out.reference("second")?;
    assert!(out.view("/")?.file().dereference(&stale).is_err());
    assert!(out.set_attr("/", "best", stale).is_err());
    Ok(())
}
