#pragma once

#include "shapewright/emulator/kernel/tensors.h"

namespace AscendC {

template <TPosition from, TPosition to, int32_t depth, auto mask = 0>
class TQueBind {
 public:
  template <class T>
  LocalTensor<T> AllocTensor(SHAPEWRIGHT_SITE) {
    return LocalTensor<T>(emulated::alloc_tensor(id_, site));
  }
  template <class T>
  void AllocTensor(LocalTensor<T>& tensor, SHAPEWRIGHT_SITE) {
    tensor = AllocTensor<T>(site);
  }
  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor, SHAPEWRIGHT_SITE) {
    emulated::free_tensor(id_, tensor.view(), site);
  }

  template <class T>
  bool EnQue(const LocalTensor<T>& tensor, SHAPEWRIGHT_SITE) {
    emulated::enqueue(id_, tensor.view(), site);
    return true;
  }
  template <TPosition source, TPosition target, class T>
  bool EnQue(const LocalTensor<T>& tensor, SHAPEWRIGHT_SITE) {
    emulated::enqueue(id_, tensor.view(), site, target);
    return true;
  }
  template <class T>
  LocalTensor<T> DeQue(SHAPEWRIGHT_SITE) {
    return LocalTensor<T>(emulated::dequeue(id_, site));
  }
  template <TPosition source, TPosition target, class T>
  LocalTensor<T> DeQue(SHAPEWRIGHT_SITE) {
    return DeQue<T>(site);
  }
  template <class T>
  void DeQue(LocalTensor<T>& tensor, SHAPEWRIGHT_SITE) {
    const emulated::Local view = tensor.view();
    tensor = LocalTensor<T>(emulated::dequeue(id_, site, view.region == 0 ? nullptr : &view));
  }

  int32_t GetTensorCountInQue(SHAPEWRIGHT_SITE) { return emulated::queued_tensors(id_, site); }
  bool HasTensorInQue(SHAPEWRIGHT_SITE) { return GetTensorCountInQue(site) > 0; }
  bool VacantInQue(SHAPEWRIGHT_SITE) { return GetTensorCountInQue(site) < depth; }
  bool HasIdleBuffer(SHAPEWRIGHT_SITE) { return emulated::has_idle_buffer(id_, site); }
  void FreeAllEvent(SHAPEWRIGHT_SITE) { emulated::free_events(id_, site); }

 private:
  friend class TPipe;
  int id_ = 0;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue
    : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                      position == TPosition::VECOUT ? TPosition::GM : position, depth, mask> {};

template <TPosition position = TPosition::VECCALC>
class TBuf {
 public:
  template <class T>
  LocalTensor<T> Get() const {
    return LocalTensor<T>(view_);
  }
  template <class T>
  LocalTensor<T> Get(uint32_t elements) const {
    return GetWithOffset<T>(elements, 0);
  }
  template <class T>
  LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t bytes) const {
    LocalTensor<T> tensor = Get<uint8_t>()[bytes].template ReinterpretCast<T>();
    tensor.SetSize(elements);
    return tensor;
  }

  // A TBuf has a queue's calls too, with no effect.
  template <class T>
  LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  template <class T>
  void FreeTensor(const LocalTensor<T>& /*tensor*/) const {}
  template <class T>
  void EnQue(const LocalTensor<T>& /*tensor*/) const {}
  template <class T>
  LocalTensor<T> DeQue() const {
    return Get<T>();
  }

 private:
  friend class TPipe;
  emulated::Local view_;
};

class TPipe {
 public:
  TPipe() { Init(); }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = delete;
  ~TPipe() { Destroy(); }

  void Init() { emulated::open_pipe(this); }
  void Reset() { emulated::reset_pipe(this, false); }
  void Destroy() { emulated::reset_pipe(this, true); }

  template <TPosition from, TPosition to, int32_t depth, auto mask>
  bool InitBuffer(TQueBind<from, to, depth, mask>& queue, emulated::Narrow<uint8_t> num,
                  emulated::Narrow<uint32_t> len, SHAPEWRIGHT_SITE) {
    queue.id_ = emulated::init_queue(this, from, to, depth, num, len, site);
    return true;
  }
  template <TPosition position>
  bool InitBuffer(TBuf<position>& buffer, emulated::Narrow<uint32_t> len, SHAPEWRIGHT_SITE) {
    buffer.view_ = emulated::init_buffer(this, position, len, site);
    return true;
  }

  TEventID FetchEventID(HardEvent event, SHAPEWRIGHT_SITE) {
    return static_cast<TEventID>(emulated::fetch_event(event, false, {"FetchEventID", site}));
  }
  template <HardEvent event>
  TEventID FetchEventID(SHAPEWRIGHT_SITE) {
    return FetchEventID(event, site);
  }
  template <HardEvent event>
  TEventID AllocEventID(SHAPEWRIGHT_SITE) {
    return static_cast<TEventID>(emulated::fetch_event(event, true, {"AllocEventID", site}));
  }
  template <HardEvent event>
  void ReleaseEventID(TEventID id, SHAPEWRIGHT_SITE) {
    emulated::release_event(event, id, site);
  }
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr(SHAPEWRIGHT_SITE) {
  return AscendC::emulated::current_pipe(site);
}

namespace AscendC {
using ::GetTPipePtr;
}
