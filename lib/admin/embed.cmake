# Writes OUTPUT, which defines `page_files` as the files below FOLDER.
file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*)
foreach(path IN LISTS paths)
  file(READ ${FOLDER}/${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND files "      {\"/${path}\", \"${bytes}\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"admin/page_files.hpp\"

std::span<const stela::admin::PageFile> stela::admin::page_files() {
  using namespace std::string_view_literals;
  static constexpr PageFile files[] = {
${files}  };
  return files;
}
")
