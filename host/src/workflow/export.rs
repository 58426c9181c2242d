//! A planned folder in the form that a machine takes.
