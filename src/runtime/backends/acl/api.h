#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/shared_library.h"
#include "runtime/backends/acl/declarations.h"

namespace shapewright::acl {

/// One of ACL's functions, with its name for messages.
template <class Function>
struct Entry {
  const char* name;
  Function* address;

  template <class... Arguments>
  auto operator()(Arguments... arguments) const {
    return address(arguments...);
  }
};

template <class T>
using Owned = std::unique_ptr<T, std::function<void(T*)>>;

/// ACL's library, loaded.
class Api {
  // The entries below are initialised from these.
  SharedLibrary library_;
  std::string subject_;

 public:
  /// `library` is as in AclOptions, and `subject` is what messages say ACL failed on. Throws
  /// BackendError.
  Api(const std::string& library, std::string subject);

  const std::string& subject() const { return subject_; }

  /// Throws BackendError with `what`, and with what ACL has to say about it.
  [[noreturn]] void fail(std::string_view what) const;
  void expect(const char* function, aclError code) const;
  /// After a failure that is dealt with, so that its text is not taken for the next one's.
  void forget_failure() const { aclGetRecentErrMsg(); }

  /// For a function that returns a code.
  template <class Function, class... Arguments>
  void call(const Entry<Function>& entry, Arguments... arguments) const {
    expect(entry.name, entry(arguments...));
  }

  /// For one that returns a pointer.
  template <class Function, class... Arguments>
  auto* get(const Entry<Function>& entry, Arguments... arguments) const {
    auto* const result = entry(arguments...);
    if (result == nullptr) fail(std::string(entry.name) + " returned null");
    return result;
  }

  /// For one that returns a new object.
  template <class Destroy, class T, class... Parameters, class... Arguments>
  Owned<T> make(const Entry<Destroy>& destroy, const Entry<T*(Parameters...)>& create,
                Arguments... arguments) const {
    return Owned<T>(get(create, arguments...), destroy.address);
  }

  /// Null in older releases.
  decltype(aclFinalizeReference)* finalize_reference =
      library_.find<decltype(aclFinalizeReference)>("aclFinalizeReference");

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define SW_ACL_ENTRY(name) Entry<decltype(acl::name)> name = find<decltype(acl::name)>(#name)
  SW_ACL_ENTRY(aclInit);
  SW_ACL_ENTRY(aclFinalize);
  SW_ACL_ENTRY(aclGetRecentErrMsg);
  SW_ACL_ENTRY(aclrtCreateContext);
  SW_ACL_ENTRY(aclrtDestroyContext);
  SW_ACL_ENTRY(aclrtGetCurrentContext);
  SW_ACL_ENTRY(aclrtSetCurrentContext);
  SW_ACL_ENTRY(aclrtGetRunMode);
  SW_ACL_ENTRY(aclrtMalloc);
  SW_ACL_ENTRY(aclrtFree);
  SW_ACL_ENTRY(aclrtMemcpy);
  SW_ACL_ENTRY(aclCreateDataBuffer);
  SW_ACL_ENTRY(aclDestroyDataBuffer);
  SW_ACL_ENTRY(aclGetDataBufferAddr);
  SW_ACL_ENTRY(aclGetDataBufferSizeV2);
  SW_ACL_ENTRY(aclCreateTensorDesc);
  SW_ACL_ENTRY(aclDestroyTensorDesc);
  SW_ACL_ENTRY(aclGetTensorDescType);
  SW_ACL_ENTRY(aclGetTensorDescFormat);
  SW_ACL_ENTRY(aclGetTensorDescNumDims);
  SW_ACL_ENTRY(aclGetTensorDescDimV2);
  SW_ACL_ENTRY(aclmdlCreateDataset);
  SW_ACL_ENTRY(aclmdlDestroyDataset);
  SW_ACL_ENTRY(aclmdlAddDatasetBuffer);
  SW_ACL_ENTRY(aclmdlSetDatasetTensorDesc);
  SW_ACL_ENTRY(aclmdlGetDatasetTensorDesc);
  SW_ACL_ENTRY(aclmdlLoadFromFile);
  SW_ACL_ENTRY(aclmdlUnload);
  SW_ACL_ENTRY(aclmdlExecute);
  SW_ACL_ENTRY(aclmdlCreateDesc);
  SW_ACL_ENTRY(aclmdlDestroyDesc);
  SW_ACL_ENTRY(aclmdlGetDesc);
  SW_ACL_ENTRY(aclmdlGetNumInputs);
  SW_ACL_ENTRY(aclmdlGetNumOutputs);
  SW_ACL_ENTRY(aclmdlGetInputSizeByIndex);
  SW_ACL_ENTRY(aclmdlGetOutputSizeByIndex);
  SW_ACL_ENTRY(aclmdlGetInputNameByIndex);
  SW_ACL_ENTRY(aclmdlGetOutputNameByIndex);
  SW_ACL_ENTRY(aclmdlGetInputDataType);
  SW_ACL_ENTRY(aclmdlGetOutputDataType);
  SW_ACL_ENTRY(aclmdlGetInputFormat);
  SW_ACL_ENTRY(aclmdlGetOutputFormat);
  SW_ACL_ENTRY(aclmdlGetInputDims);
  SW_ACL_ENTRY(aclmdlGetOutputDims);
  SW_ACL_ENTRY(aclmdlGetCurOutputDims);
  SW_ACL_ENTRY(aclmdlGetInputIndexByName);
  SW_ACL_ENTRY(aclmdlGetDynamicBatch);
  SW_ACL_ENTRY(aclmdlGetDynamicHW);
  SW_ACL_ENTRY(aclmdlGetInputDynamicGearCount);
  SW_ACL_ENTRY(aclmdlGetInputDynamicDims);
  SW_ACL_ENTRY(aclmdlSetDynamicBatchSize);
  SW_ACL_ENTRY(aclmdlSetDynamicHWSize);
  SW_ACL_ENTRY(aclmdlSetInputDynamicDims);
#undef SW_ACL_ENTRY

 private:
  template <class Function>
  Entry<Function> find(const char* name) const {
    auto* const address = library_.find<Function>(name);
    if (address == nullptr) lacks(name);
    return {name, address};
  }

  [[noreturn]] void lacks(const char* name) const;
};

}  // namespace shapewright::acl
