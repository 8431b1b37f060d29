#include "codecs/video/gpu/session.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <thread>
#include <utility>

#include "codecs/video/bitstream.h"
#include "codecs/video/gpu/packed_frames.h"
#include "core/rounding.h"

namespace headrace::codecs::video::nvdec {
namespace {

// So that the parser can run ahead of the engine.
constexpr unsigned kSpareSurfaces = 3, kLeastSurfaces = 12;

constexpr unsigned kLargeFrame = 2048 * 2048;

constexpr std::chrono::seconds kDecodeTimeout{10};

unsigned round_up_side(unsigned side) { return round_up(side, 64); }

}  // namespace

cudaVideoCodec engine_codec(Codec codec) {
  return codec == Codec::kH264 ? cudaVideoCodec_H264 : cudaVideoCodec_HEVC;
}

Session::~Session() {
  const ContextScope scope = context_.enter();
  if (decoder_ != nullptr) api()->cuvidDestroyDecoder(decoder_);
}

int Session::fit_for(const Format& format) const {
  if (format.codec != codec_ || format.depth != depth_) return 0;
  if (format.width == last_width_ && format.height == last_height_) return 3;
  // Or one huge video after another would make all sessions huge.
  if (capacity_.width * capacity_.height > kLargeFrame &&
      int64_t{format.width} * format.height <= kLargeFrame)
    return 0;
  return std::cmp_less_equal(format.width, capacity_.width) &&
                 std::cmp_less_equal(format.height, capacity_.height)
             ? 2
             : 1;
}

// No exception may pass through the driver, and it does not always report a callback's refusal.
template <class Argument, int (Session::*kMethod)(Argument&)>
int Session::callback(void* self, Argument* argument) {
  Session& session = *static_cast<Session*>(self);
  if (argument == nullptr) return 1;
  int result = 0;
  try {
    if (!session.has_failed_) result = (session.*kMethod)(*argument);
  } catch (const std::exception&) {
    result = 0;
  }
  session.has_failed_ |= result == 0;
  return result;
}

bool Session::decode(const Clip& clip, void* out, int width, int height) {
  const ContextScope scope = context_.enter();
  least_capacity_ = {round_up_side(width), round_up_side(height), kLeastSurfaces};
  last_width_ = clip.head.format.width;
  last_height_ = clip.head.format.height;
  clip_ = &clip;
  out_ = out;
  is_decoded_.assign(clip.packets.size(), false);
  for (size_t begin = 0, end = 1; begin < clip.packets.size(); begin = end++) {
    while (end < clip.packets.size() && !clip.packets[end].starts_run) end++;
    if (!decode_run(begin, end)) return false;
  }
  return std::ranges::all_of(clip.packets, [&](const Clip::Packet& packet) {
    return is_decoded_[&packet - clip.packets.data()] || packet.may_fail || !packet.gives_frame;
  });
}

bool Session::decode_run(size_t begin, size_t end) {
  CUVIDPARSERPARAMS settings{
      .CodecType = engine_codec(codec_),
      .ulMaxNumDecodeSurfaces = 1,  // until `on_sequence` knows better
      .pUserData = this,
      .pfnSequenceCallback = callback<CUVIDEOFORMAT, &Session::on_sequence>,
      .pfnDecodePicture = callback<CUVIDPICPARAMS, &Session::on_decode>,
      .pfnDisplayPicture = callback<CUVIDPARSERDISPINFO, &Session::on_display>};
  CUvideoparser made = nullptr;
  if (api()->cuvidCreateVideoParser(&made, &settings) != CUDA_SUCCESS) return false;
  const std::unique_ptr<void, tcuvidDestroyVideoParser*> parser(made,
                                                                api()->cuvidDestroyVideoParser);
  const auto parse = [&](Bytes bytes, tcu_ulong flags) {
    CUVIDSOURCEDATAPACKET packet{flags, bytes.size(), bytes.data(), 0};
    has_failed_ |= api()->cuvidParseVideoData(parser.get(), &packet) != CUDA_SUCCESS;
  };

  packets_ = {};
  const Bitstream bitstream(codec_, clip_->header);
  std::vector<uint8_t> bytes;
  bitstream.write_header(bytes);
  for (size_t i = begin; i < end && !has_failed_; i++, bytes.clear()) {
    parsed_ = &clip_->packets[i];
    bitstream.write_packet(clip_->bytes_of(*parsed_), bytes);
    parse(bytes, CUVID_PKT_ENDOFPICTURE);  // so it is decoded now, while `parsed_` is its own
  }
  if (!has_failed_) parse({}, CUVID_PKT_ENDOFSTREAM);
  for (int surface = 0; surface < kMostSurfaces && !has_failed_; surface++) {
    has_failed_ = !wait_for_picture(surface);
  }
  return !has_failed_;
}

int Session::on_sequence(CUVIDEOFORMAT& sequence) {
  const Format& format = clip_->head.format;
  const auto& area = sequence.display_area;
  if (sequence.chroma_format != cudaVideoChromaFormat_420 || sequence.progressive_sequence == 0 ||
      sequence.bit_depth_luma_minus8 + 8 != depth_ || area.right - area.left != format.width ||
      area.bottom - area.top != format.height || (area.left | area.top) % 2 != 0) {
    return 0;
  }
  left_ = area.left;
  top_ = area.top;
  const unsigned surfaces =
      std::min<unsigned>(sequence.min_num_decode_surfaces + kSpareSurfaces, kMostSurfaces);
  return resize({sequence.coded_width, sequence.coded_height, surfaces})
             ? static_cast<int>(surfaces)
             : 0;
}

// Frames keep their coded size, so that the engine has nothing to scale.
bool Session::resize(Size size) {
  if (size == size_) return true;
  for (int surface = 0; surface < kMostSurfaces; surface++) {
    if (!wait_for_picture(surface)) return false;
  }
  size_ = size;
  const auto right = static_cast<short>(size.width), bottom = static_cast<short>(size.height);
  if (size.width <= capacity_.width && size.height <= capacity_.height &&
      size.surfaces <= capacity_.surfaces) {
    CUVIDRECONFIGUREDECODERINFO change{size.width, size.height, size.width, size.height,
                                       size.surfaces};
    change.display_area = {0, 0, right, bottom};
    if (api()->cuvidReconfigureDecoder(decoder_, &change) == CUDA_SUCCESS) return true;
  }
  if (decoder_ != nullptr) api()->cuvidDestroyDecoder(std::exchange(decoder_, nullptr));
  capacity_ = {std::max({capacity_.width, least_capacity_.width, round_up_side(size.width)}),
               std::max({capacity_.height, least_capacity_.height, round_up_side(size.height)}),
               std::max({capacity_.surfaces, least_capacity_.surfaces, size.surfaces})};
  CUVIDDECODECREATEINFO wanted{
      .ulWidth = size.width,
      .ulHeight = size.height,
      .ulNumDecodeSurfaces = capacity_.surfaces,
      .CodecType = engine_codec(codec_),
      .ChromaFormat = cudaVideoChromaFormat_420,
      .ulCreationFlags = cudaVideoCreate_PreferCUVID,
      .bitDepthMinus8 = static_cast<tcu_ulong>(depth_ - 8),
      .ulMaxWidth = capacity_.width,
      .ulMaxHeight = capacity_.height,
      .display_area = {0, 0, right, bottom},
      .OutputFormat = depth_ > 8 ? cudaVideoSurfaceFormat_P016 : cudaVideoSurfaceFormat_NV12,
      .DeinterlaceMode = cudaVideoDeinterlaceMode_Weave,
      .ulTargetWidth = size.width,
      .ulTargetHeight = size.height,
      .ulNumOutputSurfaces = 1};
  return api()->cuvidCreateDecoder(&decoder_, &wanted) == CUDA_SUCCESS;
}

int Session::on_decode(CUVIDPICPARAMS& picture) {
  const int surface = picture.CurrPicIdx;
  if (decoder_ == nullptr || surface < 0 || surface >= kMostSurfaces || !wait_for_picture(surface))
    return 0;
  packets_[surface] = parsed_;
  is_unchecked_[surface] = !parsed_->may_fail;
  return api()->cuvidDecodePicture(decoder_, &picture) == CUDA_SUCCESS ? 1 : 0;
}

int Session::on_display(CUVIDPARSERDISPINFO& picture) {
  const int surface = picture.picture_index;
  if (surface < 0 || surface >= kMostSurfaces || packets_[surface] == nullptr) return 0;
  const Clip::Packet& packet = *packets_[surface];
  const size_t number = &packet - clip_->packets.data();
  if (is_decoded_[number]) return 0;
  is_decoded_[number] = true;
  return packet.place < 0 || copy_out(surface, packet.place) ? 1 : 0;
}

bool Session::copy_out(int surface, int place) {
  if (!wait_for_picture(surface)) return false;  // mapping would wait too, but awake
  CUVIDPROCPARAMS processing{.progressive_frame = 1, .output_stream = context_.stream()};
  unsigned long long mapped = 0;
  unsigned pitch = 0;
  if (api()->cuvidMapVideoFrame64(decoder_, surface, &mapped, &pitch, &processing) !=
      CUDA_SUCCESS) {
    return false;
  }
  const PackedFrames layout(clip_->head.format, /*is_from_engine=*/true);
  const kernels::YuvPlanes planes = layout.planes(out_, place);
  bool is_copied = true;
  for (int plane = 0; plane < 2; plane++) {
    CUDA_MEMCPY2D copy{};
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    const size_t first_row = plane == 0 ? top_ : (size_.height + 1) / 2 * 2 + top_ / 2;
    copy.srcDevice = mapped + first_row * pitch + size_t{depth_ > 8 ? 2U : 1U} * left_;
    copy.srcPitch = pitch;
    copy.dstDevice = reinterpret_cast<CUdeviceptr>(planes.data[plane]);
    copy.dstPitch = copy.WidthInBytes = planes.pitch[plane];
    copy.Height = layout.rows(plane);
    is_copied &= api()->cuMemcpy2DAsync_v2(&copy, context_.stream()) == CUDA_SUCCESS;
  }
  is_copied &= context_.finish();
  return api()->cuvidUnmapVideoFrame64(decoder_, mapped) == CUDA_SUCCESS && is_copied;
}

// Returns whether the surface's picture was free of errors, once that is known.
bool Session::wait_for_picture(int surface) {
  if (!std::exchange(is_unchecked_[surface], false)) return true;
  const auto deadline = std::chrono::steady_clock::now() + kDecodeTimeout;
  CUVIDGETDECODESTATUS status{};
  while (api()->cuvidGetDecodeStatus(decoder_, surface, &status) == CUDA_SUCCESS &&
         status.decodeStatus == cuvidDecodeStatus_InProgress &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return status.decodeStatus == cuvidDecodeStatus_Success;
}

}  // namespace headrace::codecs::video::nvdec
