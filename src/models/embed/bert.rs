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

const WIDTH: usize = 384;
const HEAD: usize = 32;
const LAYERS: usize = 6;

pub struct Bert {
    file: memmap2::Mmap,
    tensors: HashMap<String, Range<usize>>,
    kernels: GemmExecutor,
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
        let (header, index) = safetensors::SafeTensors::read_metadata(&file).map_err(damaged)?;
        let place = |(start, end): (usize, usize)| 8 + header + start..8 + header + end;
        let tensors = index.tensors().into_iter().map(|(name, tensor)| (name, place(tensor.data_offsets))).collect();
        Ok(Self { file, tensors, kernels: GemmExecutor::new() })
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

    /// A dense layer. With `residual` it adds to `out` instead of replacing it.
    fn dense(&self, name: &str, input: &[f32], tokens: usize, out: &mut [f32], residual: bool) {
        let options = GemmOptions {
            beta: f32::from(u8::from(residual)),
            bias: Some(BiasVector::Column(self.tensor(name, "bias"))),
            ..GemmOptions::default()
        };
        self.multiply(out, matrix(self.tensor(name, "weight"), input.len() / tokens), matrix(input, tokens), options);
    }

    fn normalize(&self, name: &str, states: &mut [f32], tokens: usize) {
        let (mut means, mut scales) = (vec![0.0; tokens], vec![0.0f32; tokens]);
        states
            .chunks_exact(tokens)
            .for_each(|row| means.iter_mut().zip(row).for_each(|(mean, x)| *mean += x * (1.0 / WIDTH as f32)));
        states.chunks_exact(tokens).for_each(|row| {
            scales.iter_mut().zip(row).zip(&means).for_each(|((sum, x), mean)| *sum += (x - mean) * (x - mean))
        });
        scales.iter_mut().for_each(|sum| *sum = (*sum / WIDTH as f32 + 1e-12).sqrt().recip());
        for ((row, gain), bias) in
            states.chunks_exact_mut(tokens).zip(self.tensor(name, "weight")).zip(self.tensor(name, "bias"))
        {
            row.iter_mut()
                .zip(&means)
                .zip(&scales)
                .for_each(|((x, mean), scale)| *x = (*x - mean) * scale * gain + bias);
        }
    }

    /// One head's attention within the text whose tokens are the columns `text`. Each slice is that head's rows.
    fn attend(&self, [queries, keys, values]: [&[f32]; 3], text: Range<usize>, attended: &mut [f32]) {
        let (tokens, length) = (queries.len() / HEAD, text.len());
        let own = |rows| matrix(rows, tokens).slice((.., text.clone()));
        let (mut weights, mut out) = (vec![0.0; length * length], vec![0.0; HEAD * length]);
        let scaled = GemmOptions { alpha: (HEAD as f32).sqrt().recip(), ..GemmOptions::default() };
        self.multiply(&mut weights, own(queries).transposed(), own(keys), scaled);
        weights.chunks_exact_mut(length).for_each(|row| _ = Softmax::new_mut(row).dispatch());
        self.multiply(&mut out, own(values), matrix(&weights, length).transposed(), GemmOptions::default());
        for (row, own) in attended.chunks_exact_mut(tokens).zip(out.chunks_exact(length)) {
            row[text.clone()].copy_from_slice(own);
        }
    }

    /// For each text, the last layer's states averaged over its tokens. The texts stand side by side, so that
    /// each weight is fetched once for all.
    pub fn mean_states(&self, texts: &[Vec<u32>]) -> Vec<Vec<f32>> {
        let spans: Vec<Range<usize>> =
            texts.iter().scan(0, |end, ids| Some(std::mem::replace(end, *end + ids.len())..*end)).collect();
        let tokens = spans.last().map_or(0, |last| last.end);
        let [words, positions, types] = ["word", "position", "token_type"]
            .map(|table| self.tensor(&format!("embeddings.{table}_embeddings"), "weight"));
        let [mut states, mut queries, mut keys, mut values, mut attended] = [(); 5].map(|()| vec![0.0; WIDTH * tokens]);
        let mut inner = vec![0.0; 4 * WIDTH * tokens];
        for (token, (position, id)) in texts.iter().flat_map(|ids| ids.iter().enumerate()).enumerate() {
            (0..WIDTH).for_each(|feature| {
                states[feature * tokens + token] =
                    words[*id as usize * WIDTH + feature] + positions[position * WIDTH + feature] + types[feature]
            });
        }
        self.normalize("embeddings.LayerNorm", &mut states, tokens);
        for layer in 0..LAYERS {
            let name = |part: &str| format!("encoder.layer.{layer}.{part}");
            for (part, out) in [("query", &mut queries), ("key", &mut keys), ("value", &mut values)] {
                self.dense(&name(&format!("attention.self.{part}")), &states, tokens, out, false);
            }
            for head in (0..WIDTH / HEAD).map(|head| head * HEAD * tokens..(head + 1) * HEAD * tokens) {
                let rows = [&queries, &keys, &values].map(|all| &all[head.clone()]);
                spans.iter().for_each(|text| self.attend(rows, text.clone(), &mut attended[head.clone()]));
            }
            self.dense(&name("attention.output.dense"), &attended, tokens, &mut states, true);
            self.normalize(&name("attention.output.LayerNorm"), &mut states, tokens);
            self.dense(&name("intermediate.dense"), &states, tokens, &mut inner, false);
            Gelu {}.map_mut(&mut inner);
            self.dense(&name("output.dense"), &inner, tokens, &mut states, true);
            self.normalize(&name("output.LayerNorm"), &mut states, tokens);
        }
        let mean = |values: &[f32]| values.iter().sum::<f32>() / values.len() as f32;
        spans
            .into_iter()
            .map(|text| states.chunks_exact(tokens).map(|row| mean(&row[text.clone()])).collect())
            .collect()
    }
}
