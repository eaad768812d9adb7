//! What h5-write makes but no mirror can hold: an attribute over 64 KiB in any format, and a committed datatype with an
//! attribute of that very type. Both libhdf5s have to read these, and to edit around them.

use anyhow::{Context, Result};
use h5_write::{DType, Writer};
use serde_json::{Value as Json, json};

use crate::hdf5::{FORMATS, Libhdf5, listing};
use crate::json::same;
use crate::workspace;

/// The folder is named after `seed`, so that several checks can run at once.
pub fn run(seed: u64) -> Result<()> {
    let path = workspace::empty_folder(&format!("target/xtask/beyond-mirror-{seed}"))?.join("file.h5");
    let large = Vec::from_iter(0..20_000);
    let expected = json!([
        { "path": "/", "kind": "group", "attrs": { "large": { "shape": [large.len()], "values": large } } },
        { "path": "/type", "kind": "datatype", "attrs": { "own": { "shape": [], "values": [5] } } },
    ]);
    let values = json!({ "type": "<i4", "shape": [1], "seeds": [1] });
    let step = |action, path| json!({ "action": action, "path": path, "name": "brief", "values": values });
    let churn = json!(["set_attr", "remove_attr"].map(|action| ["/", "/type"].map(|path| step(action, path))).concat());
    for mut library in [Libhdf5::system()?, Libhdf5::h5py()?] {
        for format in FORMATS {
            let mut out = Writer::options().format(format).create(&path)?;
            out.set_attr("/", "large", &large)?;
            let datatype = out.datatype("type").create(DType::of::<i32>())?;
            out.set_attr_as(&datatype, "own", 5, &datatype)?;
            out.finish()?;
            library.ask("repeat_steps", &path, churn.clone())?;
            same(&expected, &library.ask("describe", &path, Json::Null)?).context(library.name)?;
            same(&expected, &listing::describe(&path)?).context("h5-read")?;
        }
    }
    Ok(())
}
