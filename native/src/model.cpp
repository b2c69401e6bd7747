#include "model.h"

#include <cmath>

namespace stsnn {
namespace {

constexpr size_t FEATURES_BESIDE_LEVELS = 19;

float number(const Tensors& tensors, const char* name, double low, double high) {
  return static_cast<float>(tensors.setting(std::string("settings.") + name, low, high));
}

// Version 1 of the file has only the first of each rule set, and does not say so.
int version(const Tensors& tensors, const char* name) {
  return tensors.has(std::string("settings.") + name)
             ? static_cast<int>(number(tensors, name, 1, 2))
             : 1;
}

}  // namespace

Settings::Settings(const Tensors& tensors)
    : spelling_version(version(tensors, "spelling_version")),
      equivalence_version(version(tensors, "equivalence_version")),
      reach(static_cast<int32_t>(number(tensors, "reach", 1, 8192))),
      respelling_reach(static_cast<int32_t>(number(tensors, "respelling_reach", 1, reach))),
      question_words(static_cast<size_t>(number(tensors, "question_words", 0, 8192))),
      levels(static_cast<size_t>(number(tensors, "levels", 1, 100))),
      respelled_score(number(tensors, "respelled_score", 0, 5)),
      highest_score(number(tensors, "highest_score", 0, 5)),
      unmatched_scale(number(tensors, "unmatched_scale", 1e-6, 1e6)),
      length_scale(number(tensors, "scale", 1e-6, 1e6)),
      link_floor(number(tensors, "link_floor", 0, 1)),
      link_margin(number(tensors, "link_margin", 1e-6, 1)),
      decisive_cost(number(tensors, "decisive_cost", 0, 1e6)),
      least_synonymy(number(tensors, "least_synonymy", 0, 2)),
      unmatched_cost(number(tensors, "unmatched_cost", 0, 1e6)) {}

Head::Head(const Tensors& tensors, size_t features)
    : bias(tensors.floats("head.bias", 1).as<float>()[0]) {
  const Tensor& stored = tensors.floats("head.slopes", features, ANY);
  const size_t count = stored.columns;
  const auto* shifts = tensors.floats("head.shifts", count).as<float>();
  const auto* weights = tensors.floats("head.weight", count).as<float>();
  const auto gates = tensors.integers("head.gates", 0, static_cast<int64_t>(features) + 1, count);
  for (size_t unit = 0; unit < count; ++unit) {
    if (blocks.empty() || blocks.back().gate != gates[unit] || blocks.back().count == MAX_LANES) {
      blocks.push_back({{}, {}, {}, 0, gates[unit]});
      slopes.resize(blocks.size() * features * MAX_LANES);
    }
    HeadUnits& block = blocks.back();
    const size_t lane = block.count++;
    block.shifts[lane] = shifts[unit];
    block.weights[lane] = weights[unit];
    block.resting[lane] = std::tanh(shifts[unit]);
    for (size_t feature = 0; feature < features; ++feature) {
      slopes[((blocks.size() - 1) * features + feature) * MAX_LANES + lane] =
          stored.as<float>()[feature * count + unit];
    }
  }
}

WordNetwork::WordNetwork(const Tensors& tensors, size_t dimensions)
    : dimensions_(dimensions),
      output_biases_(tensors.floats("network.output_biases", NETWORK_OUTPUTS).as<float>()) {
  const size_t inputs = NETWORK_SCALARS + 2 * dimensions;
  const Tensor& hidden = tensors.floats("network.hidden_weights", ANY, inputs);
  const auto* biases = tensors.floats("network.hidden_biases", hidden.rows).as<float>();
  const auto* outputs =
      tensors.floats("network.output_weights", NETWORK_OUTPUTS, hidden.rows).as<float>();
  const size_t units = round_up(hidden.rows, NETWORK_BLOCK);
  hidden_weights_.resize(inputs * units);
  hidden_biases_.resize(units);
  output_weights_.resize(NETWORK_OUTPUTS * units);
  for (size_t unit = 0; unit < hidden.rows; ++unit) {
    for (size_t input = 0; input < inputs; ++input)
      hidden_weights_[input * units + unit] = hidden.as<float>()[unit * inputs + input];
    hidden_biases_[unit] = biases[unit];
    for (size_t output = 0; output < NETWORK_OUTPUTS; ++output)
      output_weights_[output * units + unit] = outputs[output * hidden.rows + unit];
  }
}

CostNetwork::CostNetwork(const Tensors& tensors)
    : class_vectors(tensors.floats("costs.class_vectors", ANY, ANY)),
      hidden_weights(
          tensors.floats("costs.hidden_weights", COST_SCALARS + 4 * class_vectors.columns, ANY)),
      hidden_biases(tensors.floats("costs.hidden_biases", hidden_weights.columns).as<float>()),
      output_weights(tensors.floats("costs.output_weights", hidden_weights.columns).as<float>()),
      output_bias(tensors.floats("costs.output_biases", 1).as<float>()[0]) {}

Model::Model(const Tensors& tensors, const Kernels& chosen_kernels)
    : kernels(chosen_kernels),
      settings(tensors),
      tokenizer(tensors),
      vocabulary(tensors),
      window(tensors, vocabulary.vectors),
      narrow_vectors(tensors.floats("network.vectors", vocabulary.network_words + 1, ANY)),
      network(tensors, narrow_vectors.columns),
      feature_count(FEATURES_BESIDE_LEVELS + settings.levels),
      head(tensors, feature_count),
      costs(tensors) {}

}  // namespace stsnn
