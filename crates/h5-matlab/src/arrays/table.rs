//! A `table` as records, one for each row. Its property `data` is a cell array of its columns.

use array_core::internal::{Axis, Context, Plan, ensure, read_dyn};
use array_core::{Decoded, DynArray, ReadArray, Result};
use h5_conventions::matlab::fields_of;

use super::{cells, columns, properties};
use crate::stored::Stored;

/// The latest layout that is known. A table says which one a reader needs at least.
const VERSION: f64 = 5.0;

pub fn shape(table: &Stored) -> Result<Vec<u64>> {
    Ok(vec![properties::count(table, "nrows")?, properties::count(table, "nvars")?])
}

pub fn records(table: &Stored) -> Result<Decoded> {
    let rows = properties::count(table, "nrows")?;
    let mut columns = Vec::new();
    for (name, stored) in stored_columns(table)? {
        let column = as_column(&stored, rows).context(|| format!("the column {name} of this table"))?;
        columns.push((name, column));
    }
    let dtype = read_rows(&columns, &Axis::whole(0))?.dtype().clone();
    Ok(Decoded::computed(&[rows], dtype, *table.object.file().limits(), table.place(), move |plan| {
        read_rows(&columns, &plan.points().map_or_else(|| plan.axes()[0].clone(), |rows| Axis::List(rows.into())))
    }))
}

/// The columns as they are stored. The names of the rows come first, if there are any.
pub fn stored_columns(table: &Stored) -> Result<Vec<(String, Stored)>> {
    let settings = Settings(properties::get(table, "props")?);
    if let Some(needed) = settings.get("minCompatibleVersion")? {
        let needed = needed.elements()?.read_scalar::<f64>()?;
        ensure!(needed <= VERSION, Unsupported, "this table is of version {needed}");
    }
    let mut columns = Vec::new();
    if let Some(row_names) = properties::get(table, "rownames")?.filter(|names| !names.has_no_elements()) {
        let title = settings.names("DimensionNames", settings.get("DimensionNames")?)?.into_iter().next();
        columns.push((title.unwrap_or_else(|| "Row".into()), row_names));
    }
    let names = settings.names("VariableNames", properties::get(table, "varnames")?)?;
    let data = properties::get(table, "data")?.map_or(Ok(Vec::new()), |data| data.items()?.collect())?;
    ensure!(names.len() == data.len(), Corrupt, "this table has not one name for each column");
    columns.extend(names.into_iter().zip(data));
    Ok(columns)
}

fn as_column(stored: &Stored, rows: u64) -> Result<Decoded> {
    let column = columns::of(stored)?;
    // Some programs store the names of the rows as a row.
    let column = if rows != 1 && column.shape() == [1, rows] { column.transposed() } else { column };
    ensure!(column.shape().first() == Some(&rows), Corrupt, "it has not {rows} rows");
    Ok(column)
}

/// A column that has several values in each row becomes an array member.
fn read_rows(columns: &[(String, Decoded)], rows: &Axis) -> Result<DynArray> {
    let read = |(name, column): &(String, Decoded)| {
        let axes = [rows.clone()].into_iter().chain(column.shape()[1..].iter().copied().map(Axis::whole));
        let values = read_dyn(column, &Plan::from_axes(column.shape(), axes)?).context(|| format!("column {name}"))?;
        Ok((name.clone(), if column.shape()[1..] == [1] { values.reshape([rows.count()])? } else { values }))
    };
    DynArray::from_fields([rows.count()], columns.iter().map(read).collect::<Result<Vec<_>>>()?)
}

/// The struct `props`, which has gained fields over MATLAB's releases.
struct Settings(Option<Stored>);

impl Settings {
    fn get(&self, name: &str) -> Result<Option<Stored>> {
        let Some(settings) = &self.0 else { return Ok(None) };
        fields_of(&settings.object)?.iter().any(|field| field == name).then(|| settings.field(name)).transpose()
    }

    /// Names that earlier releases would refuse, as too long or as no identifiers, are stored beside `substitutes`.
    fn names(&self, list: &str, substitutes: Option<Stored>) -> Result<Vec<String>> {
        for suffix in ["2048", "Original"] {
            if let Some(is_used) = self.get(&format!("use{list}{suffix}"))?
                && is_used.elements()?.cast().read_scalar::<bool>()?
            {
                return cells::names(self.get(&format!("{list}{suffix}"))?);
            }
        }
        cells::names(substitutes)
    }
}
