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

    /// The last layer's states, averaged over the tokens.
    pub fn mean_state(&self, ids: &[u32]) -> Vec<f32> {
        let tokens = ids.len();
        let [words, positions, types] = ["word", "position", "token_type"]
            .map(|table| self.tensor(&format!("embeddings.{table}_embeddings"), "weight"));
        let [mut states, mut queries, mut keys, mut values, mut attended] = [(); 5].map(|()| vec![0.0; WIDTH * tokens]);
        let (mut weights, mut inner) = (vec![0.0; tokens * tokens], vec![0.0; 4 * WIDTH * tokens]);
        for (token, id) in ids.iter().enumerate() {
            (0..WIDTH).for_each(|feature| {
                states[feature * tokens + token] =
                    words[*id as usize * WIDTH + feature] + positions[token * WIDTH + feature] + types[feature]
            });
        }
        self.normalize("embeddings.LayerNorm", &mut states, tokens);
        for layer in 0..LAYERS {
            let name = |part: &str| format!("encoder.layer.{layer}.{part}");
            for (part, out) in [("query", &mut queries), ("key", &mut keys), ("value", &mut values)] {
                self.dense(&name(&format!("attention.self.{part}")), &states, tokens, out, false);
            }
            for head in (0..WIDTH / HEAD).map(|head| head * HEAD * tokens..(head + 1) * HEAD * tokens) {
                let scaled = GemmOptions { alpha: (HEAD as f32).sqrt().recip(), ..GemmOptions::default() };
                self.multiply(
                    &mut weights,
                    matrix(&queries[head.clone()], tokens).transposed(),
                    matrix(&keys[head.clone()], tokens),
                    scaled,
                );
                weights.chunks_exact_mut(tokens).for_each(|row| _ = Softmax::new_mut(row).dispatch());
                self.multiply(
                    &mut attended[head.clone()],
                    matrix(&values[head], tokens),
                    matrix(&weights, tokens).transposed(),
                    GemmOptions::default(),
                );
            }
            self.dense(&name("attention.output.dense"), &attended, tokens, &mut states, true);
            self.normalize(&name("attention.output.LayerNorm"), &mut states, tokens);
            self.dense(&name("intermediate.dense"), &states, tokens, &mut inner, false);
            Gelu {}.map_mut(&mut inner);
            self.dense(&name("output.dense"), &inner, tokens, &mut states, true);
            self.normalize(&name("output.LayerNorm"), &mut states, tokens);
        }
        states.chunks_exact(tokens).map(|row| row.iter().sum::<f32>() / tokens as f32).collect()
    }
}
