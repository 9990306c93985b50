use crate::table::Study;
use crate::verdict::Claim;
pub fn text(_: &Study, _: &[Claim]) -> String {
    String::new()
}
