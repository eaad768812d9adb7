//! Reads the values and objects of a MAT-file, then copies and removes one. The input is a file.

use h5_matlab::{Array, DynArray, Editor, File, Result, Sparse, Struct, Value, Variable, Writer};

use crate::edit::{SmallDisk, reading};
use crate::survey::Survey;
use crate::{Target, files, fixtures};

/// Cells can hold themselves, so the walk over members needs bounds of its own.
const MOST_MEMBERS: usize = 4;
const MOST_DEPTH: usize = 2;

pub struct Matlab;

impl Target for Matlab {
    /// Each has one variable, so that most changes of an input hit what is read.
    fn seeds(&self) -> Vec<Vec<u8>> {
        let mut seeds = Vec::new();
        for bytes in fixtures::with_extension("mat") {
            let file = File::new(&files::open_hdf5(&bytes).unwrap());
            seeds.extend(file.names().unwrap().iter().map(|name| copied(&file.variable(name).unwrap()).unwrap()));
        }
        let values = plain_values().unwrap();
        seeds.extend(values.iter().map(|value| file_with(|out| out.write("v", value)).unwrap()));
        seeds
    }

    fn run(&self, input: &[u8]) {
        let Ok(file) = files::open_hdf5(input).map(|file| File::new(&file)) else { return };
        let names = file.names().unwrap_or_default();
        for name in names.iter().take(MOST_MEMBERS) {
            _ = file.variable(&format!("{name}/0"));
            let Ok(variable) = file.variable(name) else { continue };
            _ = variable.read();
            ask(&variable, 0);
        }
        // Both renumber the objects that stay.
        let Some(name) = names.first() else { return };
        _ = file.variable(name).and_then(|variable| copied(&variable));
        if let Ok(mut out) = Writer::options().reading(reading()).edit_on(SmallDisk(input.to_vec())) {
            _ = Editor::new(&mut out).remove(name);
        }
    }
}

fn ask(variable: &Variable, depth: usize) {
    _ = variable.attrs();
    variable.array().iter().for_each(|array| Survey::default().array(array));
    if depth < MOST_DEPTH {
        let members = variable.members().into_iter().flatten().take(MOST_MEMBERS);
        members.filter_map(|(_, member)| member.ok()).for_each(|member| ask(&member, depth + 1));
    }
}

fn copied(variable: &Variable) -> Result<Vec<u8>> {
    file_with(|out| Editor::new(out.hdf5()).copy("v", variable, |copy| copy.create()))
}

fn file_with(fill: impl FnOnce(&mut Writer) -> Result<()>) -> Result<Vec<u8>> {
    let mut out = Writer::new(Writer::options().in_memory()?);
    fill(&mut out)?;
    out.into_hdf5()?.into_bytes()
}

/// The kinds of values that the fixtures lack.
fn plain_values() -> Result<Vec<Value>> {
    let sparse = Sparse {
        rows: 2,
        column_starts: vec![0, 1, 1, 2],
        row_indices: vec![1, 0],
        values: DynArray::new([5.0, 7.0])?,
    };
    let structs = Struct {
        fields: vec!["a".into()],
        elements: vec![vec![Value::array([true, false])?], vec![Value::text("")]].into(),
    };
    Ok(vec![
        Value::text("aø𝄞"),
        Value::array(Array::from_shape_vec([2, 2], vec![1i16, 2, 3, 4])?)?,
        Value::Sparse(sparse),
        Value::Cell(vec![Value::array(1.0)?, Value::array(2.0)?].into()),
        Value::Struct(Struct::new([("empty", Value::Cell(Vec::new().into())), ("structs", Value::Struct(structs))])),
    ])
}
