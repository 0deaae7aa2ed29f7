//! The forward pass of all-MiniLM-L6-v2, on rten's vectorised kernels.
//!
//! The weights are mapped and used in place. States are kept feature by token, which makes each
//! weight matrix the left operand, and the kernel reads that one without packing it. So loading costs
//! nothing, and no text is padded.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::NdTensorView;
use rten_vecmath::{Gelu, Softmax};

use crate::error::{Error, IoContext, Result};

/// The features of a token's state.
const WIDTH: usize = 384;
/// The features that one attention head sees.
const HEAD_WIDTH: usize = 32;
/// The features inside a layer's feed-forward part.
const INNER_WIDTH: usize = 4 * WIDTH;
const LAYERS: usize = 6;
/// Keeps a layer norm from dividing by zero. The value is the model's own.
const NORM_EPSILON: f32 = 1e-12;
/// A safetensors file opens with the length of its header, in this many bytes.
const LENGTH_BYTES: usize = 8;

pub struct Bert {
    file: memmap2::Mmap,
    /// Where each tensor is in the file.
    tensors: HashMap<String, Range<usize>>,
    kernels: GemmExecutor,
}

/// What a dense layer does with the values that its output already holds.
#[derive(Clone, Copy)]
enum Output {
    Replace,
    /// For a residual connection.
    Add,
}

/// The matrices of one pass. Each has a row for each feature and a column for each token of each text.
struct Pass {
    /// The columns of each text.
    texts: Vec<Range<usize>>,
    tokens: usize,
    states: Vec<f32>,
    queries: Vec<f32>,
    keys: Vec<f32>,
    values: Vec<f32>,
    attended: Vec<f32>,
    inner: Vec<f32>,
}

impl Pass {
    fn for_texts(token_ids: &[Vec<u32>]) -> Self {
        let mut texts = Vec::new();
        let mut tokens = 0;
        for ids in token_ids {
            texts.push(tokens..tokens + ids.len());
            tokens += ids.len();
        }
        let zeros = |rows: usize| vec![0.0; rows * tokens];
        Self {
            texts,
            tokens,
            states: zeros(WIDTH),
            queries: zeros(WIDTH),
            keys: zeros(WIDTH),
            values: zeros(WIDTH),
            attended: zeros(WIDTH),
            inner: zeros(INNER_WIDTH),
        }
    }
}

fn matrix(values: &[f32], columns: usize) -> NdTensorView<'_, f32, 2> {
    NdTensorView::from_data([values.len() / columns, columns], values)
}

impl Bert {
    pub fn open(path: &Path) -> Result<Self> {
        // SAFETY: the file is private to the user, and is only ever replaced by renaming.
        let file =
            std::fs::File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) }).cannot("read", path)?;
        let damaged =
            |cause| Error::new(format!("{}: {cause}", path.display())).hint("Run `brain model install` again.");
        let (header_bytes, index) = safetensors::SafeTensors::read_metadata(&file).map_err(damaged)?;
        let data_start = LENGTH_BYTES + header_bytes;
        let mut tensors = HashMap::new();
        for (name, tensor) in index.tensors() {
            let (start, end) = tensor.data_offsets;
            tensors.insert(name, data_start + start..data_start + end);
        }
        Ok(Self { file, tensors, kernels: GemmExecutor::new() })
    }

    /// For each text, the last layer's states averaged over its tokens. The texts stand side by side, so that
    /// each weight is fetched once for all.
    pub fn mean_states(&self, token_ids: &[Vec<u32>]) -> Vec<Vec<f32>> {
        let mut pass = Pass::for_texts(token_ids);
        self.embed(token_ids, &mut pass);
        for number in 0..LAYERS {
            let layer = format!("encoder.layer.{number}");
            self.attention(&layer, &mut pass);
            self.feed_forward(&layer, &mut pass);
        }
        let mut means = Vec::new();
        for text in &pass.texts {
            let mean_of = |row: &[f32]| row[text.clone()].iter().sum::<f32>() / text.len() as f32;
            means.push(pass.states.chunks_exact(pass.tokens).map(mean_of).collect());
        }
        means
    }

    /// A token's first state is the sum of the vectors for its piece, its position and the first type of text.
    fn embed(&self, token_ids: &[Vec<u32>], pass: &mut Pass) {
        let words = self.tensor("embeddings.word_embeddings", "weight");
        let positions = self.tensor("embeddings.position_embeddings", "weight");
        let types = self.tensor("embeddings.token_type_embeddings", "weight");
        for (ids, text) in token_ids.iter().zip(&pass.texts) {
            for (position, id) in ids.iter().enumerate() {
                for feature in 0..WIDTH {
                    pass.states[feature * pass.tokens + text.start + position] =
                        words[*id as usize * WIDTH + feature] + positions[position * WIDTH + feature] + types[feature];
                }
            }
        }
        self.normalize("embeddings.LayerNorm", &mut pass.states, pass.tokens);
    }

    fn attention(&self, layer: &str, pass: &mut Pass) {
        let tokens = pass.tokens;
        for (part, out) in [("query", &mut pass.queries), ("key", &mut pass.keys), ("value", &mut pass.values)] {
            self.dense(&format!("{layer}.attention.self.{part}"), &pass.states, tokens, out, Output::Replace);
        }
        for head in 0..WIDTH / HEAD_WIDTH {
            for text in 0..pass.texts.len() {
                self.attend(pass, head, text);
            }
        }
        self.dense(&format!("{layer}.attention.output.dense"), &pass.attended, tokens, &mut pass.states, Output::Add);
        self.normalize(&format!("{layer}.attention.output.LayerNorm"), &mut pass.states, tokens);
    }

    /// One head's attention within one text. Each token's query is scored against every key, and the softmax of
    /// those scores says how much of each token's value it takes.
    fn attend(&self, pass: &mut Pass, head: usize, text: usize) {
        let tokens = pass.tokens;
        let columns = pass.texts[text].clone();
        let length = columns.len();
        let rows = head * HEAD_WIDTH * tokens..(head + 1) * HEAD_WIDTH * tokens;
        let [queries, keys, values] = [&pass.queries, &pass.keys, &pass.values]
            .map(|all| matrix(&all[rows.clone()], tokens).slice((.., columns.clone())));

        let mut weights = vec![0.0; length * length];
        let scaled = GemmOptions { alpha: (HEAD_WIDTH as f32).sqrt().recip(), ..GemmOptions::default() };
        self.multiply(&mut weights, queries.transposed(), keys, scaled);
        for row in weights.chunks_exact_mut(length) {
            Softmax::new_mut(row).dispatch();
        }
        let mut mixed = vec![0.0; HEAD_WIDTH * length];
        self.multiply(&mut mixed, values, matrix(&weights, length).transposed(), GemmOptions::default());
        for (row, of_text) in pass.attended[rows].chunks_exact_mut(tokens).zip(mixed.chunks_exact(length)) {
            row[columns.clone()].copy_from_slice(of_text);
        }
    }

    fn feed_forward(&self, layer: &str, pass: &mut Pass) {
        let tokens = pass.tokens;
        self.dense(&format!("{layer}.intermediate.dense"), &pass.states, tokens, &mut pass.inner, Output::Replace);
        Gelu {}.map_mut(&mut pass.inner);
        self.dense(&format!("{layer}.output.dense"), &pass.inner, tokens, &mut pass.states, Output::Add);
        self.normalize(&format!("{layer}.output.LayerNorm"), &mut pass.states, tokens);
    }

    /// The file's checksum was verified when it was installed, so every tensor is there and aligned.
    fn tensor(&self, name: &str, part: &str) -> &[f32] {
        bytemuck::cast_slice(&self.file[self.tensors[&format!("{name}.{part}")].clone()])
    }

    fn multiply(
        &self,
        out: &mut [f32],
        left: NdTensorView<f32, 2>,
        right: NdTensorView<f32, 2>,
        options: GemmOptions<f32, f32, f32>,
    ) {
        self.kernels
            .gemm(out, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options)
            .expect("the shapes are the model's own");
    }

    fn dense(&self, name: &str, input: &[f32], tokens: usize, out: &mut [f32], output: Output) {
        let beta = match output {
            Output::Replace => 0.0,
            Output::Add => 1.0,
        };
        let bias = Some(BiasVector::Column(self.tensor(name, "bias")));
        let weights = matrix(self.tensor(name, "weight"), input.len() / tokens);
        self.multiply(out, weights, matrix(input, tokens), GemmOptions { beta, bias, ..GemmOptions::default() });
    }

    /// A layer norm: each token's column gets a mean of 0 and a variance of 1, then each feature's gain and bias.
    /// The loops run along the rows, which is the order in memory.
    fn normalize(&self, name: &str, states: &mut [f32], tokens: usize) {
        let mut means = vec![0.0f32; tokens];
        for row in states.chunks_exact(tokens) {
            for (mean, value) in means.iter_mut().zip(row) {
                *mean += value * (1.0 / WIDTH as f32);
            }
        }
        let mut squares = vec![0.0f32; tokens];
        for row in states.chunks_exact(tokens) {
            for ((sum, value), mean) in squares.iter_mut().zip(row).zip(&means) {
                *sum += (value - mean) * (value - mean);
            }
        }
        let scales: Vec<f32> = squares.iter().map(|sum| (sum / WIDTH as f32 + NORM_EPSILON).sqrt().recip()).collect();
        let gains = self.tensor(name, "weight");
        let biases = self.tensor(name, "bias");
        for ((row, gain), bias) in states.chunks_exact_mut(tokens).zip(gains).zip(biases) {
            for ((value, mean), scale) in row.iter_mut().zip(&means).zip(&scales) {
                *value = (*value - mean) * scale * gain + bias;
            }
        }
    }
}
