//! A matrix of quantised weights.

use candle_core::quantized::{QMatMul, QTensor};
use candle_core::{Device, Module, Result, Tensor};

/// Weights with a row for each output.
pub struct Matrix {
    columns: usize,
    weights: Weights,
}

enum Weights {
    /// Models are quantised to Q6_K here, and candle's x86 code for it is a third as fast.
    #[cfg(target_arch = "x86_64")]
    Q6k(crate::q6k::Packed),
    Other(QMatMul),
}

impl Matrix {
    pub fn new(tensor: QTensor) -> Result<Self> {
        let (_, columns) = tensor.shape().dims2()?;
        #[cfg(target_arch = "x86_64")]
        if let Some(packed) = crate::q6k::Packed::new(&tensor)? {
            return Ok(Self { columns, weights: Weights::Q6k(packed) });
        }
        let matrix = Self { columns, weights: Weights::Other(QMatMul::from_qtensor(tensor)?) };
        // candle repacks a matrix, on one core, when it first meets a batch. Loading uses all cores.
        matrix.times(&vec![0.0; 4 * columns])?;
        Ok(matrix)
    }

    /// The outputs for each of `inputs`, which are as long as a row.
    pub fn times(&self, inputs: &[f32]) -> Result<Vec<f32>> {
        match &self.weights {
            #[cfg(target_arch = "x86_64")]
            Weights::Q6k(packed) => Ok(packed.times(inputs)),
            Weights::Other(weights) => {
                let inputs = Tensor::from_slice(inputs, ((), self.columns), &Device::Cpu)?;
                weights.forward(&inputs)?.flatten_all()?.to_vec1()
            }
        }
    }

    /// These rows, unquantised.
    pub fn rows(&self, indices: &[u32]) -> Result<Vec<f32>> {
        match &self.weights {
            #[cfg(target_arch = "x86_64")]
            Weights::Q6k(packed) => {
                let rows = indices.iter().map(|&index| packed.row(index as usize));
                Ok(rows.collect::<Result<Vec<_>>>()?.concat())
            }
            Weights::Other(weights) => {
                weights.embedding(&Tensor::new(indices, &Device::Cpu)?)?.flatten_all()?.to_vec1()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use candle_core::quantized::GgmlDType;

    use super::*;
    use crate::noise;

    fn quantised(values: &[f32], columns: usize) -> QTensor {
        let tensor = Tensor::from_slice(values, ((), columns), &Device::Cpu).unwrap();
        QTensor::quantize(&tensor, GgmlDType::Q6K).unwrap()
    }

    fn exact(values: &[f32], columns: usize) -> Vec<f32> {
        let tensor = quantised(values, columns).dequantize(&Device::Cpu).unwrap();
        tensor.flatten_all().unwrap().to_vec1().unwrap()
    }

    #[test]
    fn a_product_is_that_of_the_unquantised_weights_for_any_size() {
        for (seed, (rows, columns)) in (0..).zip([(1, 256), (8, 512), (43, 768), (130, 256)]) {
            let values = noise(rows * columns, seed);
            let weights = exact(&values, columns);
            let matrix = Matrix::new(quantised(&values, columns)).unwrap();
            for count in (1..=9).chain([23]) {
                let inputs = noise(count * columns, seed + 100);
                let outputs = matrix.times(&inputs).unwrap();
                assert_eq!(outputs.len(), count * rows);
                for (index, output) in outputs.iter().enumerate() {
                    let input = &inputs[index / rows * columns..][..columns];
                    let row = &weights[index % rows * columns..][..columns];
                    let wanted: f32 = input.iter().zip(row).map(|(a, b)| a * b).sum();
                    assert!((output - wanted).abs() < 0.2, "{output} for {wanted}");
                }
            }
        }
    }

    #[test]
    fn the_largest_weights_and_inputs_do_not_overflow_and_zeros_give_zero() {
        let values: Vec<f32> = (0..256).map(|i| if i % 16 == 0 { -1.0 } else { 0.97 }).collect();
        let sum: f32 = exact(&values, 256).iter().sum();
        let matrix = Matrix::new(quantised(&values, 256)).unwrap();
        for input in [1.0, -1.0, 0.0] {
            let output = matrix.times(&[input; 256]).unwrap()[0];
            assert!((output - input * sum).abs() < 0.01, "{output} for {input} times {sum}");
        }
    }

    #[test]
    fn a_row_comes_back_as_it_was_quantised_and_a_missing_one_is_an_error() {
        let values = noise(11 * 512, 7);
        let matrix = Matrix::new(quantised(&values, 512)).unwrap();
        let all: Vec<u32> = (0..11).collect();
        assert_eq!(matrix.rows(&all).unwrap(), exact(&values, 512));
        assert!(matrix.rows(&[11]).is_err());
    }
}
