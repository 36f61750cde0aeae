// libruntime.so: streams, capture and graphs.
#include <utility>
#include <vector>

#include "sim/cann/kernel.hpp"
#include "sim/cann/queues.hpp"
#include "sim/driver/channel.hpp"

namespace vnpu::cann {
namespace {

void add_to_graph(Graph& graph, Work work) {
  const bool repeats_last = work.kernels == 1 && !graph.empty() && graph.back().kernels > 0 &&
                            graph.back().nanoseconds / graph.back().kernels == work.nanoseconds;
  if (repeats_last && work.nanoseconds < INT64_MAX - graph.back().nanoseconds) {
    graph.back().nanoseconds += work.nanoseconds;
    ++graph.back().kernels;
  } else {
    graph.push_back(work);
  }
}

// Gives the milestone to wait for if the stream is full: half of it done, so that the chip never runs dry.
Status submit_or_find_room(Stream handle, Work work, Milestone& room) {
  const LockedQueues queues;
  StreamState* stream = nullptr;
  if (const Status status = queues->find_stream(handle, stream); status != ok) return status;
  if (stream->capture == CaptureStatus::invalidated) return sim::runtime_code::capture_invalidated;
  // An update changes a kernel's arguments and leaves its length.
  if (stream->is_being_updated) return work.kind == sim::Task::Kind::kernels ? ok : refuse_during_update();
  if (stream->capture == CaptureStatus::active) {
    add_to_graph(stream->captured, work);
  } else if (stream->submitted - stream->completed >= sim::stream_depth) {
    room = {stream->id, stream->submitted - sim::stream_depth / 2};
  } else {
    return queues->push(*stream, work);
  }
  return ok;
}

Status check_stream(Stream handle, bool wait) {
  Milestone end;
  {
    const LockedQueues queues;
    StreamState* stream = nullptr;
    if (const Status status = queues->find_stream(handle, stream); status != ok) return status;
    if (stream->capture != CaptureStatus::none) return refuse_during_capture(*stream);
    if (stream->completed == stream->submitted) return ok;
    end = {stream->id, stream->submitted};
  }
  bool reached = false;
  const Status status = check_milestone(end, wait, reached);
  return status != ok || reached ? status : stream_not_complete;
}

std::vector<Stream> streams_on(std::uint32_t logic_id) {
  const LockedQueues queues;
  std::vector<Stream> handles;
  for (const auto& [id, stream] : queues->streams) {
    if (stream.device == logic_id) handles.push_back(handle_of(id));
  }
  return handles;
}

Status remove_stream(Stream stream) {
  if (LockedQueues()->streams.erase(id_of(stream)) == 0) return invalid_parameter;
  return from_hal(sim::call_driver("stream_destroy", {id_of(stream)}));
}

// Moves one of the stream's flags to the given value, which it must not have yet.
Status switch_flag(Stream handle, bool StreamState::*flag, bool value, CaptureStatus needed) {
  const LockedQueues queues;
  StreamState* stream = nullptr;
  if (const Status status = queues->find_stream(handle, stream); status != ok) return status;
  if (handle == nullptr || stream->capture != needed || stream->*flag == value) return invalid_parameter;
  stream->*flag = value;
  return ok;
}

}  // namespace

Status submit(Stream stream, Work work) {
  while (true) {
    Milestone room;
    Status status = submit_or_find_room(stream, work, room);
    if (status != ok || room.stream == 0) return status;
    bool reached = false;
    status = check_milestone(room, true, reached);
    if (status != ok) return status;
  }
}

Status launch(const void* args, Stream stream) {
  sim::Kernel kernel{};
  if (args != nullptr) std::memcpy(&kernel, args, sizeof kernel);
  return kernel.nanoseconds < 0 ? invalid_parameter
                                : submit(stream, {.nanoseconds = kernel.nanoseconds, .kernels = 1});
}

Status replay(Model model, Stream stream) {
  Graph graph;
  {
    const LockedQueues queues;
    if (!queues->graphs.contains(id_of(model))) return invalid_parameter;
    graph = queues->graphs[id_of(model)];
  }
  for (const Work& work : graph) {
    if (const Status status = submit(stream, work); status != ok) return status;
  }
  return ok;
}

Status replay_and_wait(Model model, Stream stream) {
  const Status status = replay(model, stream);
  return status == ok ? check_stream(stream, true) : status;
}

void destroy_streams_on(std::uint32_t logic_id) {
  for (Stream stream : streams_on(logic_id)) std::ignore = remove_stream(stream);
}

extern "C" {

Status rtStreamCreate(Stream* stream, std::int32_t /*priority*/) {
  if (stream == nullptr) return invalid_parameter;
  std::uint32_t device = 0;
  std::uint32_t id = 0;
  Status status = current_logic_id(device);
  if (status == ok) status = LockedQueues()->add_stream(device, true, id);
  if (status == ok) *stream = handle_of(id);
  return status;
}

Status rtStreamDestroy(Stream stream) {
  const Status status = stream == nullptr ? invalid_parameter : check_stream(stream, true);
  return status == ok ? remove_stream(stream) : status;
}

Status rtStreamSynchronize(Stream stream) { return check_stream(stream, true); }
Status rtStreamQuery(Stream stream) { return check_stream(stream, false); }

Status rtGetStreamId(Stream handle, std::int32_t* id) {
  if (id == nullptr) return invalid_parameter;
  StreamState* stream = nullptr;
  const LockedQueues queues;
  const Status status = queues->find_stream(handle, stream);
  if (status == ok) *id = static_cast<std::int32_t>(stream->id);
  return status;
}

Status rtDeviceSynchronize() {
  std::uint32_t device = 0;
  if (const Status status = current_logic_id(device); status != ok) return status;
  for (Stream stream : streams_on(device)) {
    // Another thread may have destroyed a stream meanwhile.
    if (const Status status = check_stream(stream, true); status != ok && status != invalid_parameter)
      return status;
  }
  return ok;
}

Status rtStreamBeginCapture(Stream handle, std::uint32_t /*mode*/) {
  const LockedQueues queues;
  StreamState* stream = nullptr;
  if (const Status status = queues->find_stream(handle, stream); status != ok) return status;
  if (stream->capture != CaptureStatus::none) return stream_captured;
  stream->capture = CaptureStatus::active;
  stream->captured = {};
  return ok;
}

Status rtStreamEndCapture(Stream handle, Model* model) {
  if (model == nullptr) return invalid_parameter;
  const LockedQueues queues;
  StreamState* stream = nullptr;
  if (const Status status = queues->find_stream(handle, stream); status != ok) return status;
  const CaptureStatus capture = std::exchange(stream->capture, CaptureStatus::none);
  if (capture == CaptureStatus::none) return sim::runtime_code::stream_not_captured;
  if (capture == CaptureStatus::invalidated) return sim::runtime_code::capture_invalidated;
  queues->graphs[++queues->last_id] = stream->captured;
  *model = handle_of(queues->last_id);
  return ok;
}

Status rtStreamGetCaptureInfo(Stream handle, CaptureStatus* capture, Model* model) {
  const LockedQueues queues;
  StreamState* stream = nullptr;
  if (const Status status = queues->find_stream(handle, stream); status != ok) return status;
  if (capture != nullptr) *capture = stream->capture;
  if (model != nullptr) *model = nullptr;
  return ok;
}

Status rtsStreamBeginTaskGrp(Stream stream) {
  return switch_flag(stream, &StreamState::is_in_task_group, true, CaptureStatus::active);
}

Status rtsStreamEndTaskGrp(Stream stream, void** tasks) {
  if (tasks == nullptr) return invalid_parameter;
  const Status status = switch_flag(stream, &StreamState::is_in_task_group, false, CaptureStatus::active);
  if (status != ok) return status;
  const LockedQueues queues;
  queues->task_groups.insert(++queues->last_id);
  *tasks = handle_of(queues->last_id);
  return ok;
}

Status rtsStreamBeginTaskUpdate(Stream stream, void* tasks) {
  if (!LockedQueues()->task_groups.contains(id_of(tasks))) return invalid_parameter;
  return switch_flag(stream, &StreamState::is_being_updated, true, CaptureStatus::none);
}

Status rtsStreamEndTaskUpdate(Stream stream) {
  return switch_flag(stream, &StreamState::is_being_updated, false, CaptureStatus::none);
}

Status rtModelDestroy(Model model) {
  return LockedQueues()->graphs.erase(id_of(model)) == 0 ? invalid_parameter : ok;
}

}  // extern "C"
}  // namespace vnpu::cann
