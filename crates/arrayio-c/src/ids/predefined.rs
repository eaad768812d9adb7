//! What the exported variables stand for.

use std::sync::{Arc, LazyLock};

use super::{Item, codes};
use crate::c::{Id, IdKind};
use crate::properties::{Class, Properties, class, driver};
use crate::types::{self, Type};

fn labels(kind: IdKind, texts: Vec<&str>) -> Vec<Item> {
    texts.into_iter().map(|text| Item::label(kind, text, false)).collect()
}

fn locked_type(dtype: arrayio::Result<arrayio::DType>) -> Item {
    Item::Type(Type::locked(dtype.expect("the predefined types are valid")).into(), None)
}

pub fn get(id: Id) -> Option<&'static Item> {
    type Items = LazyLock<Vec<Item>>;
    static TYPES: Items = LazyLock::new(|| types::predefined::all().into_iter().map(locked_type).collect());
    static CLASSES: Items = LazyLock::new(|| class::classes().into_iter().map(Item::PropertyClass).collect());
    static LISTS: Items =
        LazyLock::new(|| class::default_lists().into_iter().map(|class| Item::Properties(defaults(class))).collect());
    static DRIVERS: Items = LazyLock::new(|| labels(IdKind::DRIVER, driver::drivers()));
    static CONNECTORS: Items = LazyLock::new(|| labels(IdKind::CONNECTOR, driver::connectors()));
    static ERROR_CLASSES: Items = LazyLock::new(|| labels(IdKind::ERROR_CLASS, codes::classes()));
    static MESSAGES: Items = LazyLock::new(|| {
        let message = |(text, is_major)| Item::label(IdKind::ERROR_MESSAGE, text, is_major);
        codes::messages().into_iter().map(message).collect()
    });
    let items = match id.kind() {
        _ if id.number() >= super::FIRST_NUMBER => return None,
        IdKind::TYPE => &TYPES,
        IdKind::PROPERTY_CLASS => &CLASSES,
        IdKind::PROPERTIES => &LISTS,
        IdKind::DRIVER => &DRIVERS,
        IdKind::CONNECTOR => &CONNECTORS,
        IdKind::ERROR_CLASS => &ERROR_CLASSES,
        IdKind::ERROR_MESSAGE => &MESSAGES,
        _ => return None,
    };
    items.get(id.number())
}

/// What `H5P_DEFAULT` stands for.
pub fn defaults(class: Class) -> Arc<Properties> {
    static DEFAULTS: LazyLock<Vec<Arc<Properties>>> =
        LazyLock::new(|| class::classes().into_iter().map(|class| Properties::new(class).into()).collect());
    DEFAULTS[class as usize].clone()
}
