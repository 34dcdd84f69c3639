//! Finds the vocoder in a voice's ONNX graph.

use std::collections::HashMap;

use rten_onnx::onnx::{AttributeProto, DataType, GraphProto, NodeProto, TensorProto};

use super::conv::{Conv, Shape};

/// Far above any real voice's upsampling and reach. They bound the memory of a window.
const MAX_RATE: usize = 1 << 12;
const MAX_PADDING: usize = 1 << 12;

/// One operation of the vocoder.
pub(super) struct Layer {
    pub(super) operation: Operation,
    /// The earlier layer that this one works on.
    pub(super) input: usize,
    pub(super) channels: usize,
    /// The time steps of its result for each frame.
    pub(super) rate: usize,
}

pub(super) enum Operation {
    Input,
    Conv(Conv),
    /// Adds the result of another layer.
    Add(usize),
    Scale(f32),
    LeakyRelu(f32),
    Tanh,
}

/// The input of the graph's first upsampling, and all layers that follow from it. `None` if they are
/// not a plain HiFi-GAN.
pub(super) fn import(graph: &GraphProto) -> Option<(String, Vec<Layer>)> {
    let first = graph.node.iter().find(|node| kind(node) == "ConvTranspose")?;
    let constants = Constants::of(graph);
    let input = first.input.first()?;
    let channels = usize::try_from(*constants.0.get(&**first.input.get(1)?)?.dims.first()?).ok()?;

    let mut layers = vec![Layer { operation: Operation::Input, input: 0, channels, rate: 1 }];
    let mut known = HashMap::from([(input.as_str(), 0)]);
    for node in &graph.node {
        if !node.input.iter().any(|name| known.contains_key(name.as_str())) {
            continue;
        }
        let operand = |index: usize| known.get(node.input.get(index)?.as_str()).copied();
        let input = operand(0)?;
        let Layer { mut channels, mut rate, .. } = layers[input];
        let operation = match kind(node) {
            "Conv" | "ConvTranspose" => {
                let conv = convolution(node, &constants).filter(|c| c.shape.inputs == channels)?;
                (channels, rate) = (conv.shape.outputs, rate.checked_mul(conv.shape.upsampling)?);
                Operation::Conv(conv)
            }
            "Add" => Operation::Add(
                operand(1).filter(|&i| (layers[i].channels, layers[i].rate) == (channels, rate))?,
            ),
            "Div" => match constants.floats(node.input.get(1)?)?[..] {
                [divisor] => Operation::Scale(1.0 / divisor),
                _ => return None,
            },
            "LeakyRelu" => {
                Operation::LeakyRelu(attribute(node, "alpha").map_or(Some(0.01), |a| a.f)?)
            }
            "Tanh" => Operation::Tanh,
            "Unsqueeze" if channels == 1 => Operation::Scale(1.0),
            _ => return None,
        };
        known.insert(node.output.first()?, layers.len());
        layers.push(Layer { operation, input, channels, rate });
    }
    let output = *known.get(graph.output.first()?.name.as_deref()?)?;
    layers.truncate(output + 1);
    (layers[output].channels == 1 && layers[output].rate <= MAX_RATE)
        .then(|| (input.clone(), layers))
}

/// A convolution that keeps the signal's length, or multiplies it by its stride.
fn convolution(node: &NodeProto, constants: &Constants) -> Option<Conv> {
    let size = |n: i64| usize::try_from(n).ok();
    let setting = |name, default| match attribute(node, name).map(|a| a.ints.as_slice()) {
        None => Some(default),
        Some(&[n]) => size(n),
        Some(&[before, after]) if before == after => size(before),
        Some(_) => None,
    };
    let (stride, dilation) = (setting("strides", 1)?, setting("dilations", 1)?);
    let padding = setting("pads", 0).filter(|&padding| padding <= MAX_PADDING)?;
    let name = node.input.get(1)?;
    let &[rows, columns, length] = &constants.0.get(name.as_str())?.dims[..] else { return None };
    let (rows, columns, length) = (size(rows)?, size(columns)?, size(length)?);
    let weights = constants.floats(name)?;
    let plain = attribute(node, "group").is_none_or(|group| group.i == Some(1))
        && setting("output_padding", 0)? == 0
        && !weights.is_empty()
        && (1..=MAX_RATE).contains(&stride);
    let at = |row: usize, column: usize, k: usize| weights[(row * columns + column) * length + k];
    let bias = |outputs: usize| match node.input.get(2) {
        Some(name) => constants.floats(name).filter(|bias| bias.len() == outputs),
        None => Some(vec![0.0; outputs]),
    };

    if kind(node) == "Conv" {
        let centred =
            stride == 1 && length % 2 == 1 && Some(padding) == dilation.checked_mul(length / 2);
        let shape = Shape { inputs: columns, outputs: rows, taps: length, dilation, upsampling: 1 };
        let bias = bias(rows).filter(|_| plain && centred)?;
        return Some(Conv::new(shape, &bias, |tap, input, _, output| at(output, input, tap)));
    }
    let centred = dilation == 1 && length.checked_sub(stride) == Some(2 * padding);
    let bias = bias(columns).filter(|_| plain && centred)?;
    let reach = padding.div_ceil(stride);
    let shape =
        Shape { inputs: rows, outputs: columns, taps: 2 * reach + 1, dilation, upsampling: stride };
    Some(Conv::new(shape, &bias, |tap, input, phase, output| {
        let k = (reach * stride + phase + padding).checked_sub(tap * stride);
        k.filter(|&k| k < length).map_or(0.0, |k| at(input, output, k))
    }))
}

fn kind(node: &NodeProto) -> &str {
    node.op_type.as_deref().unwrap_or_default()
}

fn attribute<'a>(node: &'a NodeProto, name: &str) -> Option<&'a AttributeProto> {
    node.attribute.iter().find(|attribute| attribute.name.as_deref() == Some(name))
}

struct Constants<'a>(HashMap<&'a str, &'a TensorProto>);

impl<'a> Constants<'a> {
    fn of(graph: &'a GraphProto) -> Self {
        let weights = graph.initializer.iter().filter_map(|t| Some((t.name.as_deref()?, t)));
        let literals =
            graph.node.iter().filter(|node| kind(node) == "Constant").filter_map(|node| {
                Some((node.output.first()?.as_str(), attribute(node, "value")?.t.as_ref()?))
            });
        Self(weights.chain(literals).collect())
    }

    fn floats(&self, name: &str) -> Option<Vec<f32>> {
        let tensor = self.0.get(name).filter(|t| t.data_type == Some(DataType::FLOAT))?;
        let values: Vec<_> = match &tensor.raw_data {
            Some(raw) => {
                raw.borrow().as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)).collect()
            }
            None => tensor.float_data.clone(),
        };
        let count = tensor.dims.iter().try_fold(1i64, |count, &n| count.checked_mul(n))?;
        (i64::try_from(values.len()) == Ok(count)).then_some(values)
    }
}
