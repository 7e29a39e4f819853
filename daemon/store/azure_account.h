// An Azure storage account: where its Blob service is, and the credential for it. No error quotes a
// credential.
#pragma once

#include <stdexcept>
#include <string>

namespace freshet {

class BadAzureSetting : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct AzureAccount {
  std::string name;
  std::string endpoint;  // The URL of its Blob service.

  // At most one of these two is set.
  std::string key;  // In base64.
  std::string sas_token;
};

// The result still needs `normalize_azure_account`.
AzureAccount parse_azure_connection_string(const std::string& text);

// Gives it the endpoint in the public cloud if it has none, and removes a ? before the token.
AzureAccount normalize_azure_account(AzureAccount account);

// Without a slash at its end. It must be encrypted, unless it is on loopback. `what` names it in the error.
std::string validate_azure_url(const std::string& url, const char* what);

// DuckDB requires AccountName.
std::string to_azure_connection_string(const AzureAccount& account);

// The part of the credential that a log must not show.
std::string secret_of_azure_account(const AzureAccount& account);

}  // namespace freshet
