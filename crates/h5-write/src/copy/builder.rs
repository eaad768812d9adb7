//! The choices for a copy, and the order of its steps.

use std::fmt;

use array_core::internal::ensure;
use array_core::{Error, ReadArray, Result, ToShape};
use h5_filters::Codec;
use h5_read::{Dataset, Datatype, File, Group, Object, path};

use super::array::SourceArray;
use super::blocks::MemoryLimit;
use super::by_object::is_same_file;
use super::defaults::ArrayDefaults;
use super::destination::Destination;
use super::elements::Transfer;
use super::event::{CopyEvent, Reporter};
use super::fill::FillSettings;
use super::manifest::Manifest;
use super::matlab::partial::PartialSubsystem;
use super::netcdf::{self, Amendments, Netcdf};
use super::objects::Copier;
use super::program::Program;
use super::request::StorageRequest;
use super::scope::Scope;
use super::storage::{self, NewDataset};
use super::subset::Subset;
use super::{other_files, referents, reuse, targets};
use crate::{Handle, Location, Unnamed, WriteOptions, Writer};

/// What [`Writer::copy`] copies: an object of an open HDF5 file, or the [`File`] itself for its root group.
///
/// ```
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_write::File::open("climate.h5")?;
/// let mut out = h5_write::Writer::in_memory();
/// out.copy("everything", &file).create()?;
/// out.copy("stations", &file.get("stations")?).create()?;
/// # Ok::<(), h5_write::Error>(())
/// ```
pub trait CopySource {
    /// The object to copy.
    fn to_object(&self) -> Object;
}

macro_rules! sources {
    ($($source:ty => $to_object:expr),*) => {$(
        impl CopySource for $source {
            fn to_object(&self) -> Object {
                $to_object(self.clone())
            }
        }
    )*};
}
sources!(
    Object => std::convert::identity,
    Group => Object::Group,
    Dataset => Object::Dataset,
    Datatype => Object::Datatype,
    File => |file: File| Object::Group(Group::clone(&file))
);

enum Original<'a> {
    Object(Object),
    Array(&'a dyn SourceArray, Box<ArrayDefaults>),
}

/// Describes a copy. Made by [`Writer::copy`] or [`Writer::copy_array`], and ended by [`create`](Self::create).
///
/// A copy keeps links, creation order, exact and committed types, attributes, comments, fill values, chunks and
/// filters. An object with several names is copied once, and references lead to the copies of their targets. Virtual
/// and external data become ordinary datasets, and the times of objects are dropped. A [listener](Self::on_event) hears
/// of whatever else the copy lacks or changes.
///
/// Chunks whose storage is unchanged are copied as they are stored. So lossy data loses no more, the filters need not
/// be available, and chunks that were never written stay so. Chunks of records with gaps are the exception: they are
/// decoded, and one with data in a gap is encoded again to clear it, if that loses nothing.
///
/// ```
/// use h5_write::{Codec, File, Writer};
///
/// # let folder = tempfile::tempdir()?;
/// # std::fs::copy("../../fixtures/hdf5/climate.h5", folder.path().join("climate.h5"))?;
/// # std::env::set_current_dir(&folder)?;
/// let climate = File::open("climate.h5")?;
/// let mut out = Writer::options().like(&climate)?.create("temperature.h5")?;
/// out.copy("/", &climate)
///     .only(["surface/temperature"])
///     .expand_refs(true)
///     .filters([Codec::shuffle(), Codec::deflate(4)])
///     .create()?;
/// assert!(out.contains("coordinates/month")? && !out.contains("stations")?);
/// out.finish()?;
/// # Ok::<(), h5_write::Error>(())
/// ```
///
/// # netCDF-4
///
/// Dimension ids count from 0 again, or go on from those of the destination. A dimension stays as long as a copied
/// variable has it. If the longest variable on an unlimited dimension is left out, the others are padded with their
/// fill values, where they have one. New groups track creation order if the root of an edited destination does, since
/// netCDF could not add to the file otherwise.
///
/// # MATLAB 7.3
///
/// A struct lists only the fields that are copied. MATLAB's objects, such as tables, cannot go into a file that has
/// some already.
///
/// # PyTables and pandas
///
/// Indexes keep their storage, and indexed tables their chunks. Tables and chunked arrays do not become contiguous.
/// Filters are changed only to those that PyTables has: deflate, bzip2, Blosc, shuffle and Fletcher-32.
#[must_use = "nothing is copied until `create`"]
pub struct CopyBuilder<'a> {
    writer: &'a mut Writer,
    at: Box<dyn Location + 'a>,
    original: Original<'a>,
    scope: Scope,
    request: StorageRequest,
    reporter: Reporter<'a>,
    /// Why the argument of `chunks` is no shape. `create` returns it.
    invalid_chunks: Option<Error>,
}

impl Writer {
    /// Starts a copy of a dataset, a committed datatype, or a group with all that is below it.
    ///
    /// `at` is the name that the copy gets, in parent groups that are made on demand. If it is `"/"` or the [`Handle`]
    /// of a group, that group gets the members and attributes of the source instead.
    ///
    /// For a copy within the file, take the source from a [`view`](Self::view). References, dimension scales and
    /// committed types that are not copied then stay the originals.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_write::File::open("climate.h5")?;
    /// let mut out = h5_write::Writer::in_memory();
    /// out.copy("2024/stations", &file.get("stations")?).create()?;
    /// assert_eq!(out.shape("2024/stations")?, [4]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    pub fn copy<'a>(&'a mut self, at: impl Location + 'a, source: &impl CopySource) -> CopyBuilder<'a> {
        CopyBuilder::new(self, Box::new(at), Original::Object(source.to_object()))
    }

    /// Starts a dataset with the shape, type and elements of any array, such as an `.npy` file. The elements are
    /// copied in bounded memory.
    ///
    /// ```
    /// use h5_write::{DynArray, Writer};
    ///
    /// let mut out = Writer::in_memory();
    /// out.copy_array("counts", &DynArray::new([3, 1, 2])?).chunks([2]).create()?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    pub fn copy_array<'a>(&'a mut self, at: impl Location + 'a, array: &'a impl ReadArray) -> CopyBuilder<'a> {
        CopyBuilder::new(self, Box::new(at), Original::Array(array, Box::default()))
    }
}

impl WriteOptions {
    /// Takes over the settings of `file` that a copy onto the root cannot bring: the user block, which MATLAB needs,
    /// and whether the root tracks creation order, which netCDF needs.
    ///
    /// # Errors
    /// If the user block cannot be read.
    pub fn like(self, file: &File) -> Result<Self> {
        let options = self.track_order(file.tracks_link_order()).track_attr_order(file.tracks_attr_order());
        Ok(options.user_block(file.user_block()?))
    }
}

impl<'a> CopyBuilder<'a> {
    fn new(writer: &'a mut Writer, at: Box<dyn Location + 'a>, original: Original<'a>) -> Self {
        Self {
            writer,
            at,
            original,
            scope: Scope::default(),
            request: StorageRequest::default(),
            reporter: Reporter::default(),
            invalid_chunks: None,
        }
    }

    /// Copies only these paths below the source. The groups above them come along with their attributes, but without
    /// their other members.
    pub fn only(mut self, paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.scope.picks.get_or_insert_default().extend(paths.into_iter().map(|path| path::relative(path.as_ref())));
        self
    }

    /// Leaves out these paths below the source, even if something refers to them. In a netCDF file, a coordinate
    /// variable leaves its bare dimension behind. In a MAT-file, the items of cells and the contents of objects go too.
    pub fn exclude(mut self, paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.scope.excluded.extend(paths.into_iter().map(|path| path::relative(path.as_ref())));
        self
    }

    /// Copies only these elements of the datasets.
    ///
    /// A dataset that is cut keeps its filters, and its chunk shape as far as that fits, but is encoded again.
    /// References to regions of it become null. A PyTables table can be cut only if its indexes are excluded.
    pub fn subset(mut self, subset: Subset) -> Self {
        self.scope.subset = Some(subset);
        self
    }

    /// Whether the groups within a group are copied without their members. Default: no.
    pub fn shallow(mut self, shallow: bool) -> Self {
        self.scope.is_shallow = shallow;
        self
    }

    /// Whether attributes are left out. Default: no.
    pub fn without_attrs(mut self, without: bool) -> Self {
        self.scope.omits_attributes = without;
        self
    }

    /// Whether a soft link becomes a copy of its target. One that leads nowhere stays a link. Default: no.
    pub fn expand_soft(mut self, expand: bool) -> Self {
        self.scope.expands_soft_links = expand;
        self
    }

    /// Whether an external link becomes a copy of its target. One that leads nowhere stays a link. Default: no.
    pub fn expand_external(mut self, expand: bool) -> Self {
        self.scope.expands_external_links = expand;
        self
    }

    /// Whether the objects that the copy refers to are copied too. Default: no, so references to them become null.
    ///
    /// That brings dimension scales, netCDF's named types, the items of MATLAB's cells and the contents of its objects.
    /// In a netCDF file, it also brings the variables that CF's attributes name: `coordinates`, `bounds`,
    /// `climatology`, `grid_mapping`, `cell_measures`, `ancillary_variables` and `formula_terms`. It does not bring
    /// what is [excluded](Self::exclude), the other users of a scale, or the other members of a group above the source.
    ///
    /// A target within the source keeps its place there. Any other gets the path that it has in its own file, with
    /// `_1`, `_2` and so on after it if that is taken. CF's attributes follow the new names. A netCDF dimension goes
    /// beside its variable if the variable would not find it at its own path.
    ///
    /// If the destination has an equal object at that path, the copy uses that one instead:
    ///
    /// - Committed datatypes are equal if their types are.
    /// - Dimension scales are equal in type, shape, values, `units`, `calendar` and packing, and in their bounds if
    ///   both have some.
    /// - Variables that CF's attributes name are equal in dimensions, values and attributes, apart from descriptions
    ///   such as `long_name`. If such a coordinate differs, its dimensions are not shared either.
    pub fn expand_refs(mut self, expand: bool) -> Self {
        self.scope.expands_references = expand;
        self
    }

    /// Whether [`expand_refs`](Self::expand_refs) copies what is referred to even within one file, as libhdf5 does.
    /// Default: no, so the copy shares it with the original. Like libhdf5's, such a copy does not follow CF's attributes.
    pub fn duplicate_referents(mut self, duplicate: bool) -> Self {
        self.scope.duplicates_referents = duplicate;
        self
    }

    /// Whether a virtual dataset stays virtual, as in libhdf5's copies. Default: no, so it gets the elements of its
    /// sources. A source in its own file that does not come along to the same path is found in the original's file.
    pub fn keep_virtual(mut self, keep: bool) -> Self {
        self.scope.keeps_virtual = keep;
        self
    }

    /// Whether to fail where the copy would lose something, which suits one that is to replace its original. Default: no.
    ///
    /// Virtual and external datasets stay as they are, and objects keep their times. Whatever else the copy would
    /// lack, though the other options do not ask for that, is an error instead of a note.
    pub fn lose_nothing(mut self, is_required: bool) -> Self {
        self.scope.loses_nothing = is_required;
        self.reporter.refuses_lacks = is_required;
        self
    }

    /// Gives the datasets with as many axes chunks of this shape, cut to their maximum shape.
    pub fn chunks(mut self, shape: impl ToShape) -> Self {
        match shape.to_shape() {
            Ok(shape) => self.request.chunks = Some(shape.to_vec()),
            Err(error) => self.invalid_chunks = Some(error),
        }
        self
    }

    /// Replaces the filters of each dataset by these, which may be none. Scalars and variable-length data get no new
    /// filters. A dataset that the filters do not suit stays as it was, with a note.
    ///
    /// In the copy of a group, a lossy filter leaves these exact, unless [`storage_for`](Self::storage_for) names the
    /// dataset itself: integers, dimension scales, datasets that an attribute `coordinates`, `bounds`, `climatology` or
    /// `axes` names, and those whose `units` or `axis` mark a position or a time.
    ///
    /// Under ZFP, big-endian numbers are stored little-endian, since libhdf5 garbles them when it writes to such a
    /// dataset. A rate that saves nothing is left out, and an accuracy applies to floats only. A note counts the chunks
    /// that are stored exactly because ZFP cannot keep its bound there.
    pub fn filters(mut self, codecs: impl IntoIterator<Item = Codec>) -> Self {
        self.request.codecs = Some(codecs.into_iter().collect());
        self
    }

    /// Whether a dataset that has the shuffle filter keeps it before a new compressor, unless that arranges the bytes
    /// itself, as Blosc does. Default: no, so it gets exactly the [`filters`](Self::filters).
    pub fn keep_shuffle(mut self, keep: bool) -> Self {
        self.request.keeps_shuffle = keep;
        self
    }

    /// Says that netCDF is to read the copy. A note then names each of the [`filters`](Self::filters) for which it needs a
    /// plugin.
    pub fn for_netcdf(mut self) -> Self {
        self.request.program = Some(Program::Netcdf);
        self
    }

    /// Says that MATLAB is to read the copy. A note then names each of the [`filters`](Self::filters) for which it needs a
    /// plugin.
    pub fn for_matlab(mut self) -> Self {
        self.request.program = Some(Program::Matlab);
        self
    }

    #[doc(hidden)]
    pub fn defaults(mut self, defaults: ArrayDefaults) -> Self {
        if let Original::Array(_, own) = &mut self.original {
            **own = defaults;
        }
        self
    }

    /// Whether a lossy filter also rounds the datasets that it would [leave exact](Self::filters). Default: only if the
    /// source is that dataset itself.
    pub fn round_all(mut self, round: bool) -> Self {
        self.scope.rounds_all = Some(round);
        self
    }

    /// Stores datasets without chunks or filters, so that they cannot grow. netCDF's variables on an unlimited dimension
    /// keep their chunks, with a note.
    pub fn contiguous(mut self) -> Self {
        self.request.is_contiguous = true;
        self
    }

    /// About how many bytes of elements to hold at once: 64 MiB by default, and never less than a chunk.
    ///
    /// New chunks can cut across the old ones, as time series do across frames. If that would take more than two passes
    /// over the original, it is read once into a [temporary file](array_core::Rechunked) in `TMPDIR`, which is as large
    /// as the uncompressed array. Variable-length data never goes through that file.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.request.memory = MemoryLimit(bytes);
        self
    }

    /// Limits [`chunks`](Self::chunks), [`filters`](Self::filters) and [`contiguous`](Self::contiguous) to these datasets
    /// and groups below the source.
    pub fn storage_for(mut self, paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.scope
            .storage_paths
            .get_or_insert_default()
            .extend(paths.into_iter().map(|path| path::relative(path.as_ref())));
        self
    }

    /// Tells `listener` of progress and notes. An error from it cancels the copy, and `create` returns that error.
    ///
    /// Without a listener, nobody sees the notes. They tell of user-defined links, references that become null, missing
    /// sources that were filled, HDF5 2.0's complex class, and storage other than what was asked for.
    pub fn on_event(mut self, listener: impl FnMut(CopyEvent<'_>) -> Result<()> + 'a) -> Self {
        self.reporter.listener = Some(Box::new(listener));
        self
    }

    /// Makes the copy, and returns its handle.
    ///
    /// # Errors
    /// If the name is invalid or taken, the options contradict each other, a path that they name does not exist,
    /// reading or writing fails, or the listener cancels. The copy gets its name last, so none of it is then to be
    /// seen. Only a copy into a group that exists leaves what it has made so far.
    pub fn create(self) -> Result<Handle> {
        let Self { writer, at, original, scope, request, mut reporter, invalid_chunks } = self;
        invalid_chunks.map_or_else(|| request.check(), Err)?;
        if let (Some(program), Some(codecs)) = (request.program, &request.codecs) {
            program.note_plugins(codecs, &mut reporter)?;
        }
        let is_group = matches!(original, Original::Object(Object::Group(_)));
        let names_members = scope.picks.is_some() || !scope.excluded.is_empty() || scope.storage_paths.is_some();
        ensure!(
            is_group || !names_members,
            InvalidInput,
            "`only`, `exclude` and `storage_for` need a group as the source"
        );
        if let Some(subset) = &scope.subset {
            let fits = matches!(&original, Original::Object(source) if is_same_file(source, subset.file()));
            ensure!(fits, InvalidInput, "the subset is of another file than the source");
        }
        let destination = Destination::new(writer, &*at, is_group)?;
        match original {
            Original::Object(source) => copy_object(writer, &destination, source, scope, &request, &mut reporter),
            Original::Array(array, defaults) => {
                copy_array(writer, &destination, array, &defaults, &scope, &request, &mut reporter)
            }
        }
    }
}

fn copy_object(
    writer: &mut Writer,
    destination: &Destination<'_>,
    source: Object,
    scope: Scope,
    request: &StorageRequest,
    reporter: &mut Reporter<'_>,
) -> Result<Handle> {
    let is_within_file = reuse::is_own(writer, &source);
    let mut manifest = Manifest::new(source, scope, is_within_file, reporter)?;
    let first_id = netcdf::first_free_id(writer, &manifest)?;
    let moves = manifest.scope.brings_companions() && matches!(destination, Destination::Name(_));
    let netcdf = Netcdf::of(&manifest, request.is_contiguous || moves, first_id);
    let program = request.program.or(netcdf.as_ref().map(|_| Program::Netcdf));
    let request = &StorageRequest { program, ..request.clone() };
    let subsystem = PartialSubsystem::plan(&mut manifest, writer, reporter)?;
    referents::add_to(&mut manifest, netcdf.as_ref(), writer, &destination.path(), reporter)?;
    manifest.restore_creation_order()?;
    other_files::report(&manifest, reporter)?;
    let amendments = netcdf.map(|netcdf| Amendments::new(&netcdf, &manifest, first_id)).transpose()?;
    let copy = Copier::new(writer, &manifest, amendments.unwrap_or_default(), request, reporter)?.run(destination)?;
    subsystem.map_or(Ok(()), |subsystem| subsystem.complete(writer, &copy)).map(|()| copy)
}

fn copy_array(
    writer: &mut Writer,
    destination: &Destination<'_>,
    array: &dyn SourceArray,
    defaults: &ArrayDefaults,
    scope: &Scope,
    request: &StorageRequest,
    reporter: &mut Reporter<'_>,
) -> Result<Handle> {
    let path = defaults.path.clone().unwrap_or_else(|| destination.path());
    let dtype = array.stored_dtype();
    let reason =
        if defaults.is_coordinate { Some(targets::HOLDS_COORDINATES) } else { targets::reason_to_spare(dtype) };
    let spared = if scope.rounds_all == Some(false) { reason } else { None };
    let fill = FillSettings { value: defaults.fill_value.clone(), ..FillSettings::default() };
    let new =
        NewDataset { path: &path, array, original: None, part: None, defaults: Some(defaults), dtype, fill, spared };
    let created = storage::create(writer, &Unnamed, &new, request, reporter)?;
    let transfer = Transfer { path: &path, array, written_parts: None, copy: &created.handle, memory: request.memory };
    let copied =
        transfer.run(writer, reporter, |_, _, _| Ok(())).and_then(|()| destination.name(writer, &created.handle));
    copied.inspect_err(|_| _ = writer.remove(&created.handle))?;
    Ok(created.handle)
}

impl fmt::Debug for CopyBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CopyBuilder")
            .field("scope", &self.scope)
            .field("storage", &self.request)
            .finish_non_exhaustive()
    }
}
