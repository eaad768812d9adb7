//! Loads the weights of a Keras model, layer by layer: `keras_weights MODEL.h5`.

use arrayio::h5;
use arrayio::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: keras_weights MODEL.h5")?;
    let model = h5::File::open(path)?.group("model_weights")?;
    for layer_name in model.attr("layer_names")?.read::<String>()? {
        let layer = model.group(&layer_name)?;
        let names = layer.attr("weight_names")?;
        // For a layer without weights, Keras stores an empty list of floats.
        if names.shape() == [0] {
            continue;
        }
        for name in names.read::<String>()? {
            let weights: Array<f32> = layer.dataset(&name)?.read()?;
            let norm = weights.iter().map(|weight| weight * weight).sum::<f32>().sqrt();
            println!("{name} {:?}, norm {norm:.3}", weights.shape());
        }
    }
    Ok(())
}
