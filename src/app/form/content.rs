//! What a form shows. Its dialog makes this anew from the facts and from what is typed.

use crate::{
    app::messages::Remark,
    model::{CommandLine, Field, JobRequest, Limits, Objection},
};

/// `O` is the order: all that the dialog needs to send the commands.
pub struct Content<O> {
    pub title: String,
    /// They follow the title, as far as there is room.
    pub subtitles: Vec<Remark>,
    pub rows: Vec<Row>,
    /// The most important first, as a small screen shows the rest only with the question.
    pub notes: Vec<Remark>,
    pub plan: Plan<O>,
}

impl<O> Default for Content<O> {
    fn default() -> Self {
        Self {
            title: String::new(),
            subtitles: Vec::new(),
            rows: Vec::new(),
            notes: Vec::new(),
            plan: Plan::Waiting(String::new()),
        }
    }
}

/// What would be sent for the form as it stands.
pub enum Plan<O> {
    /// Facts are still to come. It says which, such as `Reading how it was submitted…`.
    Waiting(String),
    Objection(Objection),
    Ready {
        commands: Vec<CommandLine>,
        /// Such as `Submit this on teton?`.
        question: String,
        order: O,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub field: Field,
    /// What the field holds until the user types in it.
    pub value: String,
    /// The job's own value. It shows as `was 4h` while the field holds another.
    pub present: Option<String>,
    /// What an empty field means, such as `none`.
    pub placeholder: String,
    /// It stands beside the value, such as the queue's limit.
    pub remark: Option<Remark>,
    /// What may be typed. It shows while the field has the focus.
    pub help: String,
    /// The values that the left and right arrows go through. Others can still be typed.
    pub choices: Vec<String>,
    /// Why it cannot be set.
    pub fixed: Option<String>,
}

impl Row {
    pub fn new(field: Field, value: impl Into<String>) -> Self {
        Self {
            field,
            value: value.into(),
            present: None,
            placeholder: String::new(),
            remark: None,
            help: field.help().to_owned(),
            choices: Vec::new(),
            fixed: None,
        }
    }

    /// One field of the `present` request. Its limit is that of the `wanted` one, which may be in
    /// another queue.
    pub fn of_request(
        field: Field,
        present: &JobRequest,
        wanted: &JobRequest,
        limits: &Limits,
    ) -> Self {
        let value = present.text(field);
        let choices = limits.choices(field, wanted);

        // A list of one name, beside that name, says nothing.
        let is_only_choice = choices == [value.as_str()];
        let limit = limits.describe(field, wanted).filter(|_| !is_only_choice);

        // A field that is emptied stays as it is.
        let placeholder = match field {
            _ if !value.is_empty() => value.clone(),
            Field::Gpus => "none".to_owned(),
            _ => "not set".to_owned(),
        };

        Self {
            present: Some(value.clone()),
            placeholder,
            remark: limit.map(Remark::plain),
            choices: choices.into_iter().map(str::to_owned).collect(),
            fixed: present.why_fixed(field).map(str::to_owned),
            ..Self::new(field, value)
        }
    }
}
