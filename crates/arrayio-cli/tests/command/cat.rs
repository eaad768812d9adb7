//! `cat`. The expected text is that of NumPy's `print`.

use arrayio::{Array, DType, DynArray, ToArray, npy};

use crate::sandbox::{CLIMATE, Sandbox, array, fixture};

fn printed(data: impl ToArray, slice: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", data);
    sandbox.ok(&["cat", "a.npy", slice]).trim_end().to_owned()
}

#[test]
fn floats_share_one_notation() {
    assert_eq!(printed([0.5, -12.25, 3.0], "[:]"), "[  0.5  -12.25   3.  ]");
    assert_eq!(printed([0.1f32, f32::NAN, f32::NEG_INFINITY], "[:]"), "[ 0.1  nan -inf]");
    assert_eq!(printed([1.0 / 3.0, 1e-5], "[:]"), "[3.33333333e-01 1.00000000e-05]");
    assert_eq!(printed([1e100, -1.5], "[:]"), "[ 1.0e+100 -1.5e+000]");
    // Both neighbours identify it, and NumPy takes the even one.
    assert_eq!(printed([58.0f32 + 89.0 / 128.0], "[:]"), "[58.695312]");
    assert_eq!(printed([0.1f32, 1e20], "[0]"), "0.1");
    assert_eq!(printed([0.1f32, 1e20], "[1]"), "1e+20");
}

#[test]
fn axes_nest_and_lines_wrap() {
    assert_eq!(printed(array([2, 2, 2], 3..11), "[...]"), "[[[ 3  4]\n  [ 5  6]]\n\n [[ 7  8]\n  [ 9 10]]]");
    let first = " 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23";
    assert_eq!(printed(array([26], 0..26), "[:]"), format!("[{first}\n 24 25]"));
}

#[test]
fn long_arrays_are_shortened_unless_all_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([7, 200], 0..1400));
    let shortened = "[[   0    1    2 ...  197  198  199]
 [ 200  201  202 ...  397  398  399]
 [ 400  401  402 ...  597  598  599]
 ...
 [ 800  801  802 ...  997  998  999]
 [1000 1001 1002 ... 1197 1198 1199]
 [1200 1201 1202 ... 1397 1398 1399]]\n";
    assert_eq!(sandbox.ok(&["cat", "a.npy"]), shortened);
    let all = sandbox.ok(&["cat", "--all", "a.npy"]).replace(['[', ']'], " ");
    assert!(all.split_whitespace().map(|word| word.parse::<i32>().unwrap()).eq(0..1400));
}

#[test]
fn slices_follow_numpy() {
    let cases = [
        ("[-1, ::-2]", "[11  9]"),
        ("[..., 1]", "[1 5 9]"),
        ("[[2, 0], 1:3]", "[[ 9 10]\n [ 1  2]]"),
        ("[1, -99:99:3,]", "[4 7]"),
        ("[2:1]", "[]"),
    ];
    for (slice, text) in cases {
        assert_eq!(printed(array([3, 4], 0..12), slice), text, "{slice}");
    }
}

#[test]
fn dates_are_spelled_out() {
    let like = npy::File::open(fixture("numpy/datetime.npy")).unwrap();
    let arrayio::Kind::DateTime(int, _) = like.header().dtype().kind() else { panic!() };
    let dtype = DType::new(8, arrayio::Kind::DateTime(*int, "s".parse().unwrap())).unwrap();
    let bytes = [-1i64, 951_782_400].map(i64::to_le_bytes).concat();
    let dates = DynArray::from_bytes([2], dtype, bytes).unwrap();
    assert_eq!(printed(dates, "[:]"), "['1969-12-31T23:59:59' '2000-02-29T00:00:00']");
}

#[test]
fn records_are_a_table_and_members_and_attributes_can_be_picked() {
    let sandbox = Sandbox::new();
    let table = "   name      latitude  longitude  elevation
0  'Tromsø'     69.65      18.96        100
2  'Quito'      -0.18     -78.47       2850\n";
    assert_eq!(sandbox.ok(&["cat", CLIMATE, "stations[::2]"]), table);
    assert_eq!(sandbox.ok(&["cat", CLIMATE, "stations[:2, 'elevation']"]), "[ 100 1795]\n");
    assert_eq!(sandbox.ok(&["cat", CLIMATE, "surface/temperature@units"]), "K\n");
}

#[test]
fn enums_show_their_names() {
    #[derive(arrayio::Element)]
    enum State {
        Off,
        On,
    }
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| out.dataset("state[0]").write([State::On, State::Off]).map(drop));
    assert_eq!(sandbox.ok(&["cat", "a.h5", "state[0]"]), "[On Off]\n");
}

#[test]
fn a_slice_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["cat", CLIMATE, "coordinates/month[::-5]", "-o", "größe 1.npy"]);
    assert_eq!(npy::load::<i32>(sandbox.path("größe 1.npy")).unwrap(), Array::from(vec![12, 7, 2]));
    sandbox.says(&["cat", CLIMATE, "stations", "-o", "größe 1.npy"], 1, "--force");
    sandbox.says(&["cat", CLIMATE, "stations", "-o", "a.txt"], 2, "must end in .npy");
}

#[test]
fn mistakes_are_explained() {
    let sandbox = Sandbox::new();
    sandbox.says(&["cat", CLIMATE, "temprature"], 1, "did you mean /surface/temperature?");
    sandbox.says(&["cat", CLIMATE, "surface/temperature@unit"], 1, "did you mean units?");
    sandbox.says(&["cat", CLIMATE], 1, "several arrays");
    sandbox.says(&["cat", CLIMATE, "stations[4]"], 1, "index 4 is outside axis 0 of size 4");
    sandbox.says(&["cat", CLIMATE, "stations[0, 0]"], 1, "2 indices");
    sandbox.says(&["cat", CLIMATE, "stations[::0]"], 2, "a step cannot be zero");
    sandbox.says(&["cat", CLIMATE, "stations[one]"], 2, "no index");
}
