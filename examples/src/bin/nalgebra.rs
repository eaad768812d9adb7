//! Saves a matrix for NumPy and loads it again: `cargo run --features nalgebra --bin nalgebra matrix.npy`.

use arrayio::npy;
use arrayio::prelude::*;
use nalgebra::DMatrix;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: nalgebra FILE.npy")?;
    let matrix = DMatrix::from_row_slice(2, 3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);

    // nalgebra keeps a matrix column by column, so it is the transpose that has the values in C order.
    let values: Vec<f64> = matrix.transpose().data.into();
    npy::save(&path, Array::from_shape_vec([matrix.nrows(), matrix.ncols()], values)?)?;

    let array: Array<f64> = npy::load(&path)?;
    let &[rows, columns] = array.shape() else { return Err("the array is no matrix".into()) };
    let loaded = DMatrix::from_row_slice(rows as usize, columns as usize, &array);
    assert_eq!(loaded, matrix);
    println!("{loaded}");
    Ok(())
}
