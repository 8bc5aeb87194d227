// Calls to the server. The token, where one is needed, lasts as long as the tab and never enters a link.

export const remember = (token) => sessionStorage.setItem("token", token.trim());

/** Resolves to the response's JSON; rejects with a sentence for the reader and the HTTP `status`. */
export async function call(route, body, signal) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(route, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    signal,
  }).catch(() => {
    throw new Error("The server cannot be reached; check that it is still running.");
  });
  if (response.ok) return response.json();
  const { detail, field } = await response.json().catch(() => ({}));
  const message = detail?.replace(`${field}: `, "") ?? `The server answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}
