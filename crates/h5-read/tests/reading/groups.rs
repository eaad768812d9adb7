//! Paths, links and walks.

use h5_read::{Entries, ErrorKind, Link};

use crate::fixtures::{assert_fails, integers, open};

const LINKS: [&str; 2] = ["links_earliest.h5", "links_1_8.h5"];

fn names(entries: Entries) -> String {
    entries.map(|entry| entry.name().to_owned()).collect()
}

#[test]
fn paths_may_be_relative_absolute_or_untidy() {
    for file in LINKS.map(open) {
        let data = file.group("data").unwrap();
        let id = file.dataset("data/values").unwrap().id();
        for path in ["values", "/data/values", "./values", "itself//values/", "parent/data/again"] {
            assert_eq!(data.dataset(path).unwrap().id(), id, "{path}");
        }
        assert_eq!(data.dataset("./values").unwrap().path(), "/data/values");
        assert_eq!((data.get(".").unwrap().id(), data.get("/").unwrap().id()), (data.id(), file.id()));
    }
}

#[test]
fn soft_links_are_followed_and_keep_their_path() {
    for file in LINKS.map(open) {
        for path in ["/soft_absolute", "/soft_relative", "/soft_group/values"] {
            let dataset = file.dataset(path).unwrap();
            assert_eq!((dataset.path(), integers(&dataset)), (path, vec![1, 2, 3]));
        }
        let entry = file.entries().unwrap().find(|entry| entry.name() == "soft_relative").unwrap();
        assert_eq!(entry.open().unwrap().id(), file.get("data/values").unwrap().id());
    }
}

#[test]
fn a_dangling_link_is_listed_and_fails_when_followed() {
    for file in LINKS.map(open) {
        assert_eq!(file.link("soft_dangling").unwrap(), Link::Soft("/nowhere".into()));
        assert!(file.contains("soft_dangling").unwrap());
        assert_fails(file.get("soft_dangling"), ErrorKind::NotFound, &["/soft_dangling", "nowhere"]);
    }
}

#[test]
fn cycles_of_links_end_at_the_limit() {
    assert_fails(open("links_1_8.h5").get("soft_ping"), ErrorKind::Limit, &["/soft_ping", "LinkHops"]);
    assert_fails(open("external_links.h5").get("cycle"), ErrorKind::Limit, &["LinkHops"]);
}

#[test]
fn a_missing_or_wrong_object_is_named() {
    let file = open("links_1_8.h5");
    assert_fails(file.get("data/absent/x"), ErrorKind::NotFound, &["links_1_8.h5: /data", "\"absent\""]);
    assert_fails(file.dataset("data"), ErrorKind::TypeMismatch, &["/data", "a group, not a dataset"]);
    assert!(!file.contains("data/values/below").unwrap() && !file.contains("absent/below").unwrap());
}

#[test]
fn names_that_are_absent_are_not_found_in_deep_indexes() {
    for file in ["symbol_table_deep.h5", "dense_links_deep.h5"].map(open) {
        for name in ["many/!", "many/1g", "many/00", "many/zzz"] {
            assert!(!file.contains(name).unwrap(), "{name}");
        }
    }
}

#[test]
fn names_need_not_be_utf8() {
    for file in LINKS.map(open) {
        let entry =
            file.group("names").unwrap().entries().unwrap().find(|entry| entry.name().starts_with("latin")).unwrap();
        assert_eq!((entry.name(), entry.name_bytes()), ("latin1_\u{fffd}", &b"latin1_\xe9"[..]));
        assert_eq!(file.get(entry.path_bytes()).unwrap().id(), entry.open().unwrap().id());
    }
}

#[test]
fn external_links_lead_into_their_files() {
    let file = open("external_links.h5");
    let dataset = file.dataset("group/values").unwrap();
    assert_eq!((dataset.path(), integers(&dataset)), ("/data/values", vec![1, 2, 3]));
    assert!(dataset.file().filename().ends_with("links_earliest.h5"));
    assert_eq!(
        file.link("dataset").unwrap(),
        Link::External { file: "links_1_8.h5".into(), path: "/data/values".into() }
    );
    assert_fails(file.get("missing_file"), ErrorKind::NotFound, &["/missing_file", "missing.h5"]);
    assert_fails(file.get("missing_object"), ErrorKind::NotFound, &["links_1_8.h5", "nowhere"]);
}

#[test]
fn a_user_defined_link_is_listed_but_not_followed() {
    let file = open("user_defined_link.h5");
    assert_eq!(file.link("custom").unwrap(), Link::UserDefined { kind: 77, data: "payload".into() });
    assert_fails(file.get("custom"), ErrorKind::Unsupported, &["/custom", "77"]);
}

#[test]
fn links_come_in_name_or_creation_order() {
    let file = open("link_creation_order.h5");
    for order in ["indexed", "tracked"] {
        let [compact, dense] = ["compact", "dense"].map(|size| file.group(format!("{size}_{order}")).unwrap());
        assert!(compact.tracks_link_order() && dense.tracks_link_order());
        assert_eq!(names(compact.entries().unwrap()), "wxyz");
        assert_eq!(names(compact.entries_by_creation().unwrap()), "zxwy");
        assert_eq!(names(dense.entries_by_creation().unwrap()), "zxwvutsrqpoy");
    }
    assert!(!file.tracks_link_order());
    assert_eq!(names(file.entries_by_creation().unwrap()), names(file.entries().unwrap()));
}

#[test]
fn a_walk_can_start_anywhere_and_stop_at_a_depth() {
    let file = open("links_1_8.h5");
    let walked: Vec<_> = file.group("data").unwrap().walk().max_depth(1).map(Result::unwrap).collect();
    let seen: Vec<_> = walked.iter().map(|entry| (entry.path(), entry.is_repeat())).collect();
    assert_eq!(seen, [("/data/again", false), ("/data/itself", true), ("/data/parent", false), ("/data/values", true)]);
}
