//! Trains the classifier. The same pairs give the same weights.
//!
//! Several narrow nets are trained apart and then laid side by side as one, which averages their odds. Each also
//! learns to tell the kinds of pair apart, which makes its hidden units more telling. Of those outputs, only the one
//! for `unrelated` is kept.

use std::fmt::Write;

use brain::compare::classifier::{HIDDEN_UNITS, Net, features_of};
use brain::compare::{Catalog, Statement};

use crate::data::{Label, Pair};

const UNITS_PER_NET: usize = 16;
const NETS: usize = HIDDEN_UNITS / UNITS_PER_NET;

// These were chosen by cross-validation. None of them matters much within a factor of two.
const BATCH: usize = 32;
const EPOCHS: usize = 60;
const FIRST_RATE: f32 = 0.05;
const MOMENTUM: f32 = 0.9;
const WEIGHT_DECAY: f32 = 0.0005;
/// Weights start within half of this from 0.
const FIRST_SPREAD: f32 = 0.4;
/// The share of an example's inputs that is left out each time.
const DROPOUT: f32 = 0.1;
/// What an error in any other output costs, beside one about contradiction.
const SIDE_TASK_WEIGHT: f32 = 0.5;
/// Each new item is also set against this many old items of other pairs: every third, from the nearest on.
const STRANGERS: usize = 3;
/// What such an example counts for. More would flag fewer strangers, and find fewer contradictions.
const STRANGER_WEIGHT: f32 = 0.1;
const REMARK_WEIGHT: f32 = 0.1;
/// How many others each item of a healthy brain is set against, and what each such example counts for.
const NEIGHBOURS: usize = 6;
const NEIGHBOUR_WEIGHT: f32 = 1.0;

const KINDS: [&str; 12] = [
    "negation",
    "replacement",
    "slot-value",
    "antonym",
    "implicit",
    "different-scope",
    "refinement",
    "agreeing-negation",
    "same-topic",
    "different-numbers",
    "both-negative",
    "unrelated",
];
const CONTRADICTION: usize = 0;
const REPETITION: usize = 1;
const OUTPUTS: usize = 2 + KINDS.len();
/// The output for the last of the kinds.
const UNRELATED: usize = OUTPUTS - 1;

type Units = [f32; UNITS_PER_NET];

struct Example {
    /// The features that are not 0, and the bias.
    inputs: Vec<Input>,
    targets: [f32; OUTPUTS],
    weight: f32,
}

#[derive(Clone, Copy)]
struct Input {
    row: usize,
    value: f32,
}

/// The weights of a whole [`Net`].
pub struct Trained {
    hidden: Vec<[f32; HIDDEN_UNITS]>,
    contradiction: Vec<f32>,
    repetition: Vec<f32>,
    unrelated: Vec<f32>,
}

/// `files` are the pairs of each writer, and `healthy` are brains in which nothing clashes.
pub fn train(files: &[Vec<Pair>], healthy: &[Vec<String>]) -> Trained {
    let mut examples = Vec::new();
    for pairs in files {
        examples.extend(examples_from(pairs));
        examples.extend(with_remarks(pairs, &healthy.concat()));
    }
    for items in healthy {
        examples.extend(neighbours_in(items));
    }
    let mut trained = Trained {
        hidden: vec![[0.0; HIDDEN_UNITS]; feature_names().len() + 1],
        contradiction: vec![0.0; HIDDEN_UNITS + 1],
        repetition: vec![0.0; HIDDEN_UNITS + 1],
        unrelated: vec![0.0; HIDDEN_UNITS + 1],
    };
    for number in 0..NETS {
        trained.take_in(number, &NarrowNet::fitted_to(&examples, number as u64));
    }
    trained
}

fn feature_names() -> Vec<&'static str> {
    let empty = Statement::new("");
    features_of(&empty, &empty).iter().map(|feature| feature.name).collect()
}

/// The pairs themselves, and each new item with the nearest old items of other pairs. Those are taken to be unrelated,
/// and teach the net what the rest of a brain looks like.
fn examples_from(pairs: &[Pair]) -> Vec<Example> {
    let olds: Vec<Statement> = pairs.iter().map(|pair| Statement::new(&pair.old)).collect();
    let catalog: Catalog = pairs.iter().map(|pair| pair.old.as_str()).collect();
    let mut examples = Vec::new();
    for (own, pair) in pairs.iter().enumerate() {
        let new = Statement::new(&pair.new);
        examples.push(Example::new(&olds[own], &new, &pair.kind, 1.0).labelled(pair.label));
        let strangers = catalog.nearest(&new).into_iter().filter(|other| *other != own);
        for other in strangers.step_by(STRANGERS).take(STRANGERS) {
            examples.push(Example::new(&olds[other], &new, "unrelated", STRANGER_WEIGHT));
        }
    }
    examples
}

/// The pairs again, each with a remark after one of its items. Without these, the net would learn from the healthy
/// brains that a long item contradicts nothing.
fn with_remarks(pairs: &[Pair], remarks: &[String]) -> Vec<Example> {
    let mut examples = Vec::new();
    for (pair, remark) in pairs.iter().zip(remarks.iter().cycle()) {
        // An implicit contradiction is too faint to be found past a remark, and a duplicate with one adds something.
        if pair.kind != "implicit" && pair.label != Label::Duplicate {
            let new = Statement::new(&format!("{} — {remark}", pair.new.trim_end_matches('.')));
            examples
                .push(Example::new(&Statement::new(&pair.old), &new, &pair.kind, REMARK_WEIGHT).labelled(pair.label));
        }
    }
    examples
}

/// Each item of a healthy brain with the nearest before it.
fn neighbours_in(items: &[String]) -> Vec<Example> {
    let mut catalog = Catalog::default();
    let mut examples = Vec::new();
    for item in items {
        let new = Statement::new(item);
        for other in catalog.nearest(&new).into_iter().take(NEIGHBOURS) {
            examples.push(Example::new(&Statement::new(&items[other]), &new, "same-topic", NEIGHBOUR_WEIGHT));
        }
        catalog.push(new);
    }
    examples
}

impl Example {
    fn labelled(mut self, label: Label) -> Self {
        self.targets[CONTRADICTION] = f32::from(label == Label::Contradiction);
        self.targets[REPETITION] = f32::from(label == Label::Duplicate);
        self
    }

    fn new(old: &Statement, new: &Statement, kind: &str, weight: f32) -> Self {
        let values = features_of(old, new).into_iter().map(|feature| feature.value).chain([1.0]);
        let inputs = values.enumerate().map(|(row, value)| Input { row, value });
        let mut targets = [0.0; OUTPUTS];
        if let Some(place) = KINDS.iter().position(|known| *known == kind) {
            targets[OUTPUTS - KINDS.len() + place] = 1.0;
        }
        Example { inputs: inputs.filter(|input| input.value != 0.0).collect(), targets, weight }
    }
}

/// The weights of one narrow net, or a number for each of them.
#[derive(Clone)]
struct NarrowNet {
    hidden: Vec<Units>,
    outputs: [Units; OUTPUTS],
    output_biases: [f32; OUTPUTS],
}

impl NarrowNet {
    fn zeroed() -> Self {
        NarrowNet {
            hidden: vec![Units::default(); feature_names().len() + 1],
            outputs: Default::default(),
            output_biases: Default::default(),
        }
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut f32> {
        self.hidden.as_flattened_mut().iter_mut().chain(self.outputs.as_flattened_mut()).chain(&mut self.output_biases)
    }

    /// Gradient descent with momentum, at a rate that falls to 0.
    fn fitted_to(examples: &[Example], seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut net = Self::zeroed();
        for weight in net.numbers() {
            *weight = (random.f32() - 0.5) * FIRST_SPREAD;
        }
        let mut velocity = Self::zeroed();
        let mut order: Vec<&Example> = examples.iter().collect();
        for epoch in 0..EPOCHS {
            let rate = FIRST_RATE * (1.0 - epoch as f32 / EPOCHS as f32);
            random.shuffle(&mut order);
            for batch in order.chunks(BATCH) {
                for example in batch {
                    net.add_gradient(example, &mut random, &mut velocity);
                }
                for (weight, speed) in net.numbers().zip(velocity.numbers()) {
                    *speed += WEIGHT_DECAY * *weight;
                    *weight -= rate * *speed;
                    *speed *= MOMENTUM;
                }
            }
        }
        net
    }

    /// Adds the gradient of the logistic loss to `sum`. Some inputs are left out, so that none is relied on alone.
    fn add_gradient(&self, example: &Example, random: &mut fastrand::Rng, sum: &mut NarrowNet) {
        let kept = example.inputs.iter().filter(|_| random.f32() >= DROPOUT);
        let inputs: Vec<Input> = kept.map(|input| Input { value: input.value / (1.0 - DROPOUT), ..*input }).collect();
        let mut units = Units::default();
        for input in &inputs {
            add_scaled(&mut units, &self.hidden[input.row], input.value);
        }
        let units = units.map(|unit| unit.max(0.0));

        let mut unit_errors = Units::default();
        for (output, weights) in self.outputs.iter().enumerate() {
            let weighted: f32 = units.iter().zip(weights).map(|(unit, weight)| unit * weight).sum();
            let chance = 1.0 / (1.0 + (-weighted - self.output_biases[output]).exp());
            let importance = if output == CONTRADICTION { 1.0 } else { SIDE_TASK_WEIGHT };
            let error = (chance - example.targets[output]) * importance * example.weight / BATCH as f32;
            sum.output_biases[output] += error;
            add_scaled(&mut sum.outputs[output], &units, error);
            add_scaled(&mut unit_errors, weights, error);
        }
        for (error, unit) in unit_errors.iter_mut().zip(units) {
            *error *= f32::from(unit > 0.0);
        }
        for input in &inputs {
            add_scaled(&mut sum.hidden[input.row], &unit_errors, input.value);
        }
    }
}

fn add_scaled(sums: &mut Units, values: &Units, factor: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value * factor;
    }
}

impl Trained {
    pub fn net(&self) -> Net<'_> {
        Net {
            hidden: &self.hidden,
            contradiction: &self.contradiction,
            repetition: &self.repetition,
            unrelated: &self.unrelated,
        }
    }

    /// Gives the narrow net with this `number` its stretch of the hidden units, and its share of the outputs.
    fn take_in(&mut self, number: usize, narrow: &NarrowNet) {
        let stretch = number * UNITS_PER_NET..(number + 1) * UNITS_PER_NET;
        for (row, narrow_row) in self.hidden.iter_mut().zip(&narrow.hidden) {
            row[stretch.clone()].copy_from_slice(narrow_row);
        }
        for (weights, output) in [
            (&mut self.contradiction, CONTRADICTION),
            (&mut self.repetition, REPETITION),
            (&mut self.unrelated, UNRELATED),
        ] {
            weights[stretch.clone()].copy_from_slice(&narrow.outputs[output].map(|weight| weight / NETS as f32));
            weights[HIDDEN_UNITS] += narrow.output_biases[output] / NETS as f32;
        }
    }

    /// The text of `src/compare/weights.rs`.
    pub fn as_source(&self) -> String {
        let mut source = String::from(
            "//! The classifier's weights. Written by `cargo bench --bench pairs -- train`; do not edit.\n\n\
             #![allow(clippy::approx_constant, reason = \"a weight can be near any number\")]\n\n",
        );
        writeln!(source, "pub static HIDDEN: [[f32; {HIDDEN_UNITS}]; {}] = [", self.hidden.len()).unwrap();
        for (name, row) in feature_names().into_iter().chain(["bias"]).zip(&self.hidden) {
            writeln!(source, "    // {name}\n    {},", array(row)).unwrap();
        }
        source.push_str("];\n");
        for (name, weights) in
            [("CONTRADICTION", &self.contradiction), ("REPETITION", &self.repetition), ("UNRELATED", &self.unrelated)]
        {
            writeln!(source, "\npub static {name}: [f32; {}] =\n    {};", weights.len(), array(weights)).unwrap();
        }
        source
    }
}

fn array(weights: &[f32]) -> String {
    const PER_LINE: usize = 13;
    let line = |weights: &[f32]| weights.iter().map(|weight| format!("{weight:.3}")).collect::<Vec<_>>().join(", ");
    format!("[{}]", weights.chunks(PER_LINE).map(line).collect::<Vec<_>>().join(",\n     "))
}
