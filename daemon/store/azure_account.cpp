#include "store/azure_account.h"

#include <fmt/core.h>

#include <map>

#include "os/host.h"
#include "text/encodings.h"
#include "text/strings.h"

namespace freshet {

AzureAccount parse_azure_connection_string(const std::string& text) {
  std::map<std::string, std::string> fields;
  for (const std::string& field : split(text, ';')) {
    if (const std::size_t equals = field.find('='); equals != std::string::npos)
      fields[lower_case(trim(field.substr(0, equals)))] = trim(field.substr(equals + 1));
  }
  AzureAccount account{fields["accountname"], fields["blobendpoint"], fields["accountkey"],
                       fields["sharedaccesssignature"]};
  if (account.key.empty() == account.sas_token.empty() ||
      (account.name.empty() && (!account.key.empty() || account.endpoint.empty())))
    throw BadAzureSetting{
        "the connection string must have AccountName and AccountKey, or BlobEndpoint and "
        "SharedAccessSignature"};
  if (account.endpoint.empty() && fields.contains("endpointsuffix"))
    account.endpoint = fmt::format("https://{}.blob.{}", account.name, fields["endpointsuffix"]);
  return account;
}

AzureAccount normalize_azure_account(AzureAccount account) {
  if (account.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
    throw BadAzureSetting{"the name of a storage account has only lower-case letters and digits"};
  if (account.endpoint.empty())
    account.endpoint = fmt::format("https://{}.blob.core.windows.net", account.name);
  account.endpoint = validate_azure_url(account.endpoint, "the endpoint of the Blob service");
  try {
    from_base64(account.key);
  } catch (const std::runtime_error&) {
    throw BadAzureSetting{
        "the account key is not base64; copy it again from the storage account's access keys"};
  }
  if (account.sas_token.empty()) return account;
  if (account.sas_token.starts_with('?')) account.sas_token.erase(0, 1);
  if (secret_of_azure_account(account).empty() ||
      account.sas_token.find_first_of("?# \r\n") != std::string::npos)
    throw BadAzureSetting{
        "the shared access signature is not a token such as sv=...&sig=...; leave out its URL"};
  return account;
}

std::string validate_azure_url(const std::string& url, const char* what) {
  constexpr std::string_view plain = "http://";
  const bool is_on_loopback =
      url.starts_with(plain) &&
      is_loopback_host(url.substr(plain.size(), url.find_first_of(":/", plain.size()) - plain.size()));
  if ((!url.starts_with("https://") && !is_on_loopback) || url.find_first_of("?#@ ") != std::string::npos)
    throw BadAzureSetting{fmt::format("{} must be an https:// URL with no user and no query", what)};
  return url.substr(0, url.find_last_not_of('/') + 1);
}

std::string to_azure_connection_string(const AzureAccount& account) {
  return "AccountName=" + account.name + ";BlobEndpoint=" + account.endpoint +
         (account.key.empty() ? ";SharedAccessSignature=" + account.sas_token : ";AccountKey=" + account.key);
}

std::string secret_of_azure_account(const AzureAccount& account) {
  constexpr std::string_view signature = "sig=";
  for (const std::string& field : split(account.sas_token, '&')) {
    if (field.starts_with(signature)) return field.substr(signature.size());
  }
  return account.key;
}

}  // namespace freshet
