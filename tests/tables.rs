//! `train --level`, `predict` and `suggest`.
