//! Prints the variables of a MAT-file, with all that is nested in them: `mat_variables FILE.mat`.

use arrayio::matlab::{File, Value};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = File::open(std::env::args_os().nth(1).ok_or("usage: mat_variables FILE.mat")?)?;
    for name in file.names()? {
        print(&name, &file.variable(&name)?.read()?);
    }
    Ok(())
}

fn print(name: &str, value: &Value) {
    match value {
        Value::Array(array) => println!("{name:?}: {:?} of {}", array.shape(), array.dtype()),
        Value::Char(units) => println!("{name:?}: {:?} of char, {:?}", units.shape(), value.to_text()),
        Value::Sparse(matrix) => {
            println!("{name:?}: {:?}, sparse with {} values", matrix.shape(), matrix.row_indices.len())
        }
        Value::Cell(cells) => cells.iter().enumerate().for_each(|(at, cell)| print(&format!("{name}{{{at}}}"), cell)),
        Value::Struct(structs) => {
            for (at, element) in structs.elements.iter().enumerate() {
                std::iter::zip(&structs.fields, element)
                    .for_each(|(field, value)| print(&format!("{name}[{at}].{field}"), value));
            }
        }
        other => println!("{name:?}: {other:?}"),
    }
}
