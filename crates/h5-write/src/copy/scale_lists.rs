//! The two attributes that tie datasets and dimension scales together, where only one side of a tie is copied.

use array_core::{DynArray, Kind, ReadArray, Reference, Result};
use h5_conventions::scales::{CLASS, REFERENCE_LIST};
use h5_read::{Attribute, File, Node};

use super::references::{Counterparts, target_of};
use crate::{Handle, Writer};

/// The ties between copies and scales that the destination had already. Such a scale must learn of its new user, so it
/// is attached. That changes it, and so waits until the source has been read.
#[derive(Default)]
pub struct Attachments(Vec<Attachment>);

struct Attachment {
    copy: Handle,
    axis: usize,
    scale: Handle,
}

impl Attachments {
    /// Takes from a `DIMENSION_LIST` the scales that the destination has. If there are any, returns the list of the others.
    pub fn take_from(
        &mut self,
        list: &Attribute,
        file: &File,
        copy: &Handle,
        counterparts: &Counterparts<'_>,
        writer: &mut Writer,
    ) -> Result<Option<DynArray>> {
        let Ok(axes) = list.read::<Vec<Reference>>() else { return Ok(None) };
        let count = self.0.len();
        let mut others = vec![Vec::new(); axes.len()];
        for (axis, scales) in axes.iter().enumerate() {
            for reference in scales {
                if counterparts.made.get_target(file, reference).is_none()
                    && let Some(original) = target_of(file, reference)?
                    && let Some(scale) = counterparts.existing(writer, &original)?
                {
                    self.0.push(Attachment { copy: copy.clone(), axis, scale });
                } else {
                    others[axis].push(reference.clone());
                }
            }
        }
        if self.0.len() == count { Ok(None) } else { DynArray::new(&others).map(Some) }
    }

    pub fn attach(&self, writer: &mut Writer) -> Result<()> {
        self.0.iter().try_for_each(|Attachment { copy, axis, scale }| writer.attach_scale(copy, *axis, scale))
    }
}

/// If the attribute is the list in which a dimension scale refers back to its users, the member that holds those.
pub fn user_field<'a>(owner: &Node, attribute: &'a Attribute) -> Option<&'a str> {
    if attribute.name() != REFERENCE_LIST || attribute.shape().len() != 1 || !owner.has_attr(CLASS).ok()? {
        return None;
    }
    let field = attribute.dtype().fields().iter().find(|field| matches!(field.dtype().kind(), Kind::Reference(_)))?;
    Some(field.name())
}

/// If the attribute lists the users of a dimension scale, the positions of those that are copied. Others are left out,
/// or were removed without being detached.
pub fn copied_users(owner: &Node, attribute: &Attribute, counterparts: &Counterparts<'_>) -> Result<Option<Vec<u64>>> {
    let Some(field) = user_field(owner, attribute) else { return Ok(None) };
    let file = owner.file();
    let users = attribute.field(field)?.read::<Reference>()?;
    let copied = (0..).zip(users.iter()).filter(|(_, user)| counterparts.made.get_target(&file, user).is_some());
    Ok(Some(copied.map(|(position, _)| position).collect()))
}
