//! The histories of Cline and Roo.
