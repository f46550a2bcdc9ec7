# Writes WEB/page.html to OUTPUT as C++, with each style sheet and script that it names put in place.
file(READ ${WEB}/page.html page)
string(REGEX MATCHALL "<link rel=\"stylesheet\" href=\"[a-z_.]+\">|<script src=\"[a-z_.]+\"></script>"
       references "${page}")
foreach(reference ${references})
  string(REGEX MATCH "[a-z_]+\\.(css|js)" name "${reference}")
  file(READ ${WEB}/${name} text)
  if(name MATCHES "css$")
    string(REPLACE "${reference}" "<style>\n${text}</style>" page "${page}")
  else()
    string(REPLACE "${reference}" "<script>\n${text}</script>" page "${page}")
  endif()
endforeach()
file(WRITE ${OUTPUT} "#include <string_view>
namespace smx::profiler {
using namespace std::literals;
extern const std::string_view kPageTemplate = R\"page(${page})page\"sv;
}
")
