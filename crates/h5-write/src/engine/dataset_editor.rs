//! Makes and changes datasets, and makes committed datatypes.

use array_core::internal::{Mode, RawArray, ensure, error};
use array_core::{DType, Result};
use h5_format::object_header::HeaderFormat;

use super::cache_account::CacheAccount;
use super::dataset::{Dataset, Settings};
use super::link_editor::LinkEditor;
use super::objects::{Body, Defaults, Draft, Found, Objects, Tracking};
use super::paths::Paths;
use super::types::{TypeChoice, Types};
use super::{File, Handle, Place, missing_values};

pub struct DatasetEditor<'a> {
    pub(super) objects: &'a mut Objects,
    pub(super) file: &'a mut File,
    pub(super) types: &'a mut Types,
    pub(super) cache: &'a mut CacheAccount,
    pub(super) defaults: Defaults,
}

/// What a new dataset starts with.
pub struct Initial<'a> {
    pub data: Option<RawArray<'a>>,
    /// How `data` may change on its way into another type.
    pub mode: Mode,
    /// The type of the elements, where there is no data.
    pub element: Option<DType>,
}

impl DatasetEditor<'_> {
    /// The type is `dtype`, or else that of `initial`.
    pub fn create(
        self,
        place: Place<'_>,
        mut settings: Settings,
        dtype: Option<TypeChoice>,
        tracking: Tracking,
        initial: Initial<'_>,
    ) -> Result<Handle> {
        let Self { objects, file, types, cache, defaults } = self;
        let Initial { data, mode, element } = initial;
        let vacancy = Paths::new(objects, &file.disk).vacancy(place)?;
        let data = data.map(|data| in_stated_shape(data, settings.shape.as_deref())).transpose()?;
        let own_dtype = data.as_ref().map(RawArray::dtype).or(element.as_ref());
        let rust_dtype = own_dtype.or(dtype.as_ref().and_then(TypeChoice::dtype)).cloned();
        let datatype = match (dtype, own_dtype) {
            (Some(choice), _) => types.choose(choice, objects, &mut file.disk),
            (None, Some(dtype)) => {
                let preferred = settings.codecs.first().and_then(|codec| codec.preferred_type(dtype));
                types.of(preferred.as_ref().unwrap_or(dtype))
            }
            (None, None) => Err(error!(InvalidInput, "a dataset without data needs a `dtype`")),
        }?;
        // h5py cannot report the fill value of every type, so there is none where no element can be unwritten.
        let may_have_gaps = data.is_none() || settings.max_shape.is_some() || !settings.unlimited.is_empty();
        if may_have_gaps && let Some(rust_dtype) = rust_dtype {
            let element = rust_dtype.with_axes(&datatype.dtype().split_axes().1)?;
            settings.default_fill = RawArray::of_nones(&element)?.map(Box::new);
        }
        let data = data.map(|data| data.regrouped_for(datatype.dtype())).transpose()?;
        let mut dataset = settings.build(data.as_ref(), datatype.clone(), defaults.format, file)?;
        missing_values::protect_fill_value(&mut dataset);
        if let Some(data) = data.filter(|data| !data.is_null()) {
            dataset.write_converted(None, data, mode, file)?;
        }
        let draft = Draft::with_type(Body::NewDataset, &datatype, defaults.format, tracking);
        let id = LinkEditor::new(objects, &mut file.disk, defaults).create(vacancy, draft, Some(dataset))?;
        if let Some(committed) = datatype.committed {
            objects.count_link(committed, &mut file.disk)?;
        }
        cache.make_room_for(id, objects, file)?;
        Ok(objects.handle(id, place))
    }

    pub fn change<T>(self, place: Place<'_>, change: impl FnOnce(&mut Dataset, &mut File) -> Result<T>) -> Result<T> {
        let Self { objects, file, cache, .. } = self;
        let id = objects.open(Paths::new(objects, &file.disk).find(place)?, &mut file.disk);
        if objects.loaded_dataset(Found::Known(id)).is_none() {
            objects.change_dataset(id, file)?;
            missing_values::protect(id, objects, &file.disk)?;
        }
        let changed = change(objects.change_dataset(id, file)?, file);
        // A call that failed may have opened chunks too.
        let has_room = cache.make_room_for(id, objects, file);
        changed.and_then(|value| has_room.map(|()| value))
    }

    pub fn commit_type(self, place: Place<'_>, dtype: TypeChoice, tracking: Tracking) -> Result<Handle> {
        let Self { objects, file: File { disk, .. }, types, defaults, .. } = self;
        let vacancy = Paths::new(objects, disk).vacancy(place)?;
        let datatype = types.choose(dtype, objects, disk)?;
        ensure!(datatype.committed.is_none(), InvalidInput, "the type is committed already; use `hard_link`");
        let size = datatype.part().bytes.len();
        ensure!(size <= HeaderFormat::MAX_MESSAGE_SIZE, InvalidInput, "a datatype cannot take {size} bytes");
        let draft = Draft::with_type(Body::NewDatatype(datatype.clone()), &datatype, defaults.format, tracking);
        let id = LinkEditor::new(objects, disk, defaults).create(vacancy, draft, None)?;
        // A reserved block has the room that so small a header needs in order to grow.
        objects.reserve_address(id, disk)?;
        Ok(objects.handle(id, place))
    }
}

/// Elements `[T; N]` give their axes to the dataset if its stated shape has them.
fn in_stated_shape<'a>(data: RawArray<'a>, shape: Option<&[u64]>) -> Result<RawArray<'a>> {
    let (item, axes) = data.dtype().split_axes();
    if axes.is_empty() || shape.and_then(|shape| shape.strip_prefix(data.shape())) != Some(&axes[..]) {
        return Ok(data);
    }
    let item = item.clone();
    data.regrouped_for(&item)
}
