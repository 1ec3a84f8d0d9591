# A script: writes OUTPUT, a C++ file that defines emulator_files() from the list in the file LIST,
# each of whose lines is NAME=PATH.
file(STRINGS ${LIST} entries ENCODING UTF-8)
set(rows "")
foreach(entry IN LISTS entries)
  string(REGEX MATCH "^([^=]+)=(.*)$" ignored "${entry}")
  file(READ ${CMAKE_MATCH_2} text)
  string(APPEND rows "    {\"${CMAKE_MATCH_1}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"opkit/compile/emulator_files.h\"

std::span<const shapewright::opkit::EmbeddedFile> shapewright::opkit::emulator_files() {
  using namespace std::string_view_literals;
  static constexpr EmbeddedFile kFiles[] = {
${rows}  };
  return kFiles;
}
")
