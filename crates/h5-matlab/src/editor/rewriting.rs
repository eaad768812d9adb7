//! Sets texts and the items of cells. Those are stored anew, since their lengths change, or other cells share them.

use array_core::internal::{Backend, Plan, bail, check_broadcast, ensure};
use array_core::{DType, Decoded, DynArray, ErrorKind, Kind, ReadArray, Reference, Result, Selection, sel};
use h5_read::Dataset;
use h5_write::Writer;
use h5_write::matlab::{Items, Sweep, Usage, replace};

use super::numbers::{read_as, stored_selection};
use crate::names::is_users;
use crate::stored::{Form, Stored};
use crate::storing::Store;
use crate::value::padded_rows;
use crate::{Value, arrays};

pub fn assign_rows(
    out: &mut Writer,
    path: &[u8],
    value: &Stored,
    part: &Selection,
    source: &dyn Backend,
) -> Result<()> {
    let mut rows = arrays::of(value)?.read::<String>()?;
    let shape = rows.shape().to_vec();
    let plan = plan_of(part, &shape)?;
    let mut new = values_for(&plan, source, &DType::of::<String>())?.read::<String>()?.into_vec().into_iter();
    Decoded::for_each_position(&plan, |position| {
        let index = std::iter::zip(position, &shape).fold(0, |index, (at, extent)| index * extent + at);
        rows[index as usize] = new.next().unwrap_or_default();
    });
    let stored = Store { out, items: &mut Items::default() }.value(&Value::Char(padded_rows(&rows)?))?;
    replace(out, path, &stored, is_users)
}

pub fn assign_items(
    out: &mut Writer,
    value: &Stored,
    cells: &Dataset,
    part: &Selection,
    source: &dyn Backend,
) -> Result<()> {
    let dtype = match arrays::of(value) {
        Err(error) if error.kind() == ErrorKind::TypeMismatch => bail!(Unsupported, "{error}"),
        array => array?.dtype().clone(),
    };
    let plan = plan_of(part, &value.shape)?;
    let selection = stored_selection(&plan, cells.shape().len());
    let old =
        cells.read_slice::<Reference>(&selection)?.iter().map(|cell| value.item(cell)).collect::<Result<Vec<_>>>()?;
    if let Some(object) = old.iter().find(|item| matches!(item.form, Form::Object)) {
        bail!(Unsupported, "only MATLAB can change an object of class {}", object.class);
    }
    let values = values_for(&plan, source, &dtype)?.reshape([plan.len()])?;
    let new: Vec<Value> = match dtype.kind() {
        Kind::VarString(_) => values.read::<String>()?.iter().map(|text| Value::text(text)).collect(),
        _ => (0..plan.len()).map(|at| values.read_slice_dyn(sel![at]).map(Value::Array)).collect::<Result<_>>()?,
    };
    let released = Usage::of_items(&out.view("/")?.into_group()?, old.into_iter().map(|item| item.object))?;
    let handle = out.handle(cells)?;
    let shape: Vec<_> = plan.axes().iter().map(|axis| axis.count()).collect();
    let references = Store { out, items: &mut Items::default() }.parts(&shape, new.iter())?;
    out.write_slice(&handle, selection, references.transposed().read_dyn()?)?;
    let root = out.view("/")?.into_group()?;
    Sweep::plan(out, &root, released, None)?.run(out)
}

fn plan_of(part: &Selection, shape: &[u64]) -> Result<Plan> {
    let plan = Plan::new(part, shape)?;
    ensure!(plan.points().is_none(), InvalidInput, "a list of points is no slice");
    Ok(plan)
}

fn values_for(plan: &Plan, source: &dyn Backend, dtype: &DType) -> Result<DynArray> {
    check_broadcast(source.stored_shape(), plan.shape())?;
    read_as(source, &Plan::whole(source.stored_shape())?, dtype)?.broadcast_to(plan.shape())
}
