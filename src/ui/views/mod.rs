//! How each view looks. A file implements `Draw` for its view's state, and fills the room between
//! the header and the footer.

mod gpus;
mod history;
mod jobs;
mod nodes;
mod overview;
mod queues;
mod quotas;
