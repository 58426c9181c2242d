//! `init`, `inspect`, and files as people save them.
