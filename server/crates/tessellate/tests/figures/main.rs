//! Figures, measured against what geometry says that they must be.

mod areas;
mod lines;
mod local;
mod measure;
mod properties;
