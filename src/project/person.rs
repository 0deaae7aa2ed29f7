//! Who is saving or reading.

use super::Project;
use crate::document::Person;

impl Project {
    /// The person whom git names here. `None` outside git, or without an address.
    pub fn person(&self) -> Option<Person> {
        let user = self.workspace.git()?.user()?;
        // The name is written to the brain, so the privacy rules hold for it.
        let name = self.redactor().ok()?.redacted(&user.name).into_owned();
        let person = Person::new(&name, &user.address)?;
        if self.redactor().ok()?.finds_anything_in(&person.name) {
            Person::with_id(&person.id, "")
        } else {
            Some(person)
        }
    }
}
