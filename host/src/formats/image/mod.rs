//! Controller images, and the forms in which they are exported.
