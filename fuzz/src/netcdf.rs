//! Targets for netCDF's model and for CF's meaning of values.

use h5_netcdf::{
    Array, CoordinateValue, DType, Decoded, Encoding, File, Lookup, ReadArray, Result, Role, TimeUnits, Times,
    Variable, Writer, parse_datetime, sel,
};
use h5_read::{DynArray, TimeBase, TimeUnit};

use crate::survey::Survey;
use crate::{Target, files, fixtures};

const MOST_OBJECTS: usize = 20;

/// The input is a file.
pub struct Netcdf;

impl Target for Netcdf {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let written = [packed, times, calendar, characters].map(|fill| {
            let mut out = Writer::in_memory();
            out.add_dimension("t", None).unwrap();
            out.add_dimension("x", Some(2)).unwrap();
            fill(&mut out).unwrap();
            out.into_bytes().unwrap()
        });
        [fixtures::with_extension("nc"), written.into()].concat()
    }

    fn run(&self, input: &[u8]) {
        let Ok(file) = files::open_hdf5(input) else { return };
        for group in File::new(&file).iter().flat_map(File::all_groups).take(MOST_OBJECTS) {
            _ = (group.attrs(), group.dimensions(), group.groups(), group.group(group.path()));
            group.variables().iter().take(MOST_OBJECTS).for_each(ask);
        }
        // This makes a model of what is intact.
        let lookup = Lookup::new(&file);
        lookup.is_written_by_netcdf();
        for dataset in file.walk().take(MOST_OBJECTS).filter_map(|entry| entry.ok()?.open().ok()?.into_dataset().ok()) {
            if let Ok(Role::Packed(variable) | Role::Variable(variable)) = lookup.role_of(&dataset) {
                read(variable.decoded());
            }
        }
    }
}

fn ask(variable: &Variable) {
    _ = (variable.attrs(), variable.type_name(), variable.coordinate(0), variable.bounds(), variable.unusable_attrs());
    _ = variable.read_dyn();
    variable.decoded().iter().for_each(|values| Survey::default().array(values));
    read(variable.decoded_lazily());
    read(variable.strings());
    read(variable.integers(&sel![]).ok().flatten());
    read(variable.dates_as_text().ok().flatten());
    if let Ok(Some(Times::Dates(dates))) = variable.times() {
        read([dates]);
    }
    _ = variable.nearest_position(1.5);
    _ = variable.nearest_position("2000-01-02");
    _ = variable.positions_between(None, Some(CoordinateValue::Number(2.0)));
}

fn read(arrays: impl IntoIterator<Item = Decoded>) {
    arrays.into_iter().for_each(|array| _ = array.read_dyn());
}

fn packed(out: &mut Writer) -> Result<()> {
    out.variable("v", &["t", "x"])
        .fill_value(-1i16)
        .write(Array::from_shape_vec([2, 2], vec![1i16, -1, 300, -300])?)?;
    out.set_attr("v", "scale_factor", 0.5f32)?;
    out.set_attr("v", "add_offset", 273.0f32)?;
    out.set_attr("v", "valid_range", [0i16, -2])?;
    out.set_attr("v", "_Unsigned", "true")?;
    out.variable("x", &["x"]).write([1i64, i64::MAX])?;
    out.set_attr("x", "missing_value", [1e20, 1.0])?;
    out.set_attr("x", "valid_min", 0i64)
}

fn times(out: &mut Writer) -> Result<()> {
    out.variable("t", &["t"]).write([0.0, 1.5, 400.25])?;
    out.set_attr("t", "units", "days since 2000-01-01 12:00:00.5 +01:00")?;
    out.set_attr("t", "bounds", "edges")?;
    out.variable("edges", &["t", "x"]).write(Array::from_shape_vec([1, 2], vec![0, 1])?).map(drop)
}

fn calendar(out: &mut Writer) -> Result<()> {
    out.group("g").create()?;
    out.variable("g/v", &["x"]).write([1u64, 60])?;
    out.set_attr("g/v", "units", "months since 0001-02-30")?;
    out.set_attr("g/v", "calendar", "360_day")
}

fn characters(out: &mut Writer) -> Result<()> {
    let characters = DynArray::from_bytes([2, 2], DType::fixed_string(1, Encoding::Ascii)?, b"abc\xe9".into())?;
    out.variable("names", &["t", "x"]).write(&characters)?;
    out.set_attr("names", "_Encoding", "latin-1")?;
    out.variable("t", &["t"]).write(["one", "two", "three"].map(String::from)).map(drop)
}

/// The input has four lines: a variable's units, its calendar, a date and a number.
pub struct Dates;

impl Target for Dates {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let seeds = [
            "days since 2000-01-01\nstandard\n1582-10-04T23:59:59.5Z\n-152385.25",
            "hours since 1-1-1 0:0:0 -6:00\njulian\n-0001-02-29 12:00\n1e9",
            "months since 1850-01-01 00:00:00 UTC\n360_day\n2000-02-30\n59.5",
            "ns since 1970-01-01T00:00:00.000000001+0100\nproleptic_gregorian\n2262-04-11T23:47:16\n9e18",
            "common_years since 0000-01\nnoleap\n20240105\ninf",
        ];
        seeds.map(Vec::from).into()
    }

    fn run(&self, input: &[u8]) {
        let text = String::from_utf8_lossy(input);
        let [units, calendar, date, number] = Vec::from_iter(text.lines())[..] else { return };
        for base in [TimeBase::Years, TimeBase::Months, TimeBase::Days, TimeBase::Nanoseconds] {
            _ = parse_datetime(date, TimeUnit::new(3, base));
        }
        let Ok(units) = TimeUnits::new(units, calendar) else { return };
        _ = units.number_of(date);
        let Ok(number) = number.parse::<f64>() else { return };
        let Ok(date) = units.date_of(number) else { return };
        if let (0.0, Ok(back)) = (number.fract(), units.number_of(&date)) {
            assert_eq!(back, number, "{date} stands for another number");
        }
    }
}
