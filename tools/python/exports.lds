/* Nothing else is visible, so no other library of the process can take the place of our code. */
{
  global: PyInit__native;
  local: *;
};
