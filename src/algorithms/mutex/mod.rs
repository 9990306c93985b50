//! Mutual exclusion.

mod reverse_link;

pub(crate) use reverse_link::ReverseLink;
